// One method does three times the work of the other, whose name has a letter beyond U+FFFF.
public class Split {
    static long large(long sum) {
        for (int i = 0; i < 300; i++)
            sum = sum * 31 + (sum >> 7 ^ i);
        return sum;
    }

    static long small\ud840\udc00(long sum) {
        for (int i = 0; i < 100; i++)
            sum = sum * 33 + (sum >> 5 ^ i);
        return sum;
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int i = 0; i < 1000000; i++)
            sum = small\ud840\udc00(large(sum));
        System.out.println(sum + " " + System.getProperty("own"));
    }
}
