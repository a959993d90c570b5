/* Feeds the loop finder calls that are written as text, and compares the turns that it reports. */
#include "collector/loop-finder.h"

#include <glib.h>

#define MS WICK_MILLISECOND
#define START_NS WICK_SECOND

typedef struct
{
  char letter;
  int descriptor;
  WickWaitPlace place;
} Call;

static const Call calls[] = {
  /* A loop, and a second copy of its call, as a compiler makes when it peels the first round. */
  { 'L', 3, { .pc = 0x10, .sp = 0x9000 } },
  { 'P', 3, { .pc = 0x18, .sp = 0x9000 } },
  /* The same loop run again by a modal dialog. */
  { 'D', 3, { .pc = 0x10, .sp = 0x7000 } },
  /* A library that waits for replies, at two depths. */
  { 'x', 5, { .pc = 0x20, .sp = 0x8000 } },
  { 'y', 6, { .pc = 0x20, .sp = 0x6000 } },
  /* A sleep in the loop's own function. */
  { 's', -1, { .pc = 0x30, .sp = 0x9000 } },
  /* A sleep in the caller of the function that waits. */
  { 'S', -1, { .pc = 0x38, .sp = 0x9100 } },
  /* A check that main makes. */
  { 'm', 0, { .pc = 0x40, .sp = 0xa000 } },
  /* libuv's wait, below a large array, and a poll in one of its timer callbacks. */
  { 'U', 7, { .pc = 0x50, .sp = 0x5000, .n_array_bytes = 0x3000, .function = WICK_WAIT_EPOLL } },
  { 't', 8, { .pc = 0x60, .sp = 0x7800 } },
  /* A wait for one reply, further out than libuv's. */
  { 'r', 9, { .pc = 0x70, .sp = 0x8100, .polls_one = true } },
};

typedef struct
{
  const char *name;
  /* Letters of `calls`, each waiting for 40 ms if it is a capital and for none otherwise; `!` for a
   * lost event; and numbers for milliseconds of work. */
  const char *script;
  const char *lengths_ms;
} Case;

static const Case cases[] = {
  { "plain", "L 1 L 2 L 3 L 99", "1 2 3" },
  { "peeled-first-round", "P 1 L 2 L", "1 2" },
  { "inner-waits-end-no-turn", "L 1 x 1 x 1 x 1 x 1 L 2 s 2 L", "5 4" },
  { "sleeps-further-out", "L 1 L 1 L 1 L 1 S L 2 L 3 L S 2 L", "1 1 1 41 2 3 42" },
  { "loop-that-only-sleeps", "y y y y y S 1 x x x 1 S 3 S", "2 3" },
  { "inner-waits-at-start-up", "y 9 y 9 y 9 y 9 L 1 x 1 L 3 L", "2 3" },
  { "inner-waits-at-exit", "L 1 x 1 L 7 x 7 x 7 x 7 x 7", "2" },
  { "long-stall-with-inner-waits", "L x L 1000 x 1000 x 1000 x 1000 x 1000 L", "0 5000" },
  { "single-check-before", "m 50 L 1 L 2 L 3 L", "1 2 3" },
  { "single-checks-before-and-after", "m L 1 L 2 L 3 L 4 L 50 m", "1 2 3 4" },
  { "modal-dialog", "L 1 L 2 D 3 D 4 L 5 L", "1 2 3 4 5" },
  { "callback-above-the-array", "U 1 t 1 U 2 t 2 U 3 t 3 U", "2 4 6" },
  { "deeper-loop-after-the-first", "L 1 L 2 L 3 L 50 U 4 U 5 U 6 U", "1 2 3 4 5 6" },
  { "reply-further-out", "U 1 U 1 U 1 U 2 r 2 U 1 U 3 r 3 U", "1 1 1 4 1 6" },
  { "reply-before-loop-and-in-it", "r 9 U 1 U 1 U 1 U 2 r 2 U 1 U 50 r", "1 1 1 4 1" },
  { "waits-before-and-after", "S 1 S 9 U 1 U 2 U 3 U 4 U 50 S", "1 2 3 4" },
  { "epoll-inside-a-loop", "L 1 L 1 L 1 L U U U U U L 2 L", "1 1 1 200 2" },
  { "lost-event", "L 1 L 2 ! 50 L 3 L", "1 3" },
};

static void
add_length (const WickTurn *turn, void *text)
{
  g_string_append_printf (text, " %d", (int) ((turn->end_ns - turn->start_ns) / MS));
}

/* Returns the time after the script. */
static uint64_t
feed (WickLoopFinder *finder, const char *script)
{
  g_auto (GStrv) steps = g_strsplit (script, " ", 0);
  uint64_t now_ns = START_NS;
  bool follows_loss = false;

  for (char **step = steps; *step != NULL; step++)
    {
      now_ns += g_ascii_strtoull (*step, NULL, 10) * MS + 1;
      follows_loss |= **step == '!';
      for (const Call *call = calls; call < calls + G_N_ELEMENTS (calls); call++)
        if (call->letter == **step)
          {
            wick_loop_finder_begin_wait (finder, &(WickWaitBegin){ call->place, 0, follows_loss },
                                         now_ns);
            now_ns += g_ascii_isupper (call->letter) ? 40 * MS : 0;
            wick_loop_finder_end_wait (finder, &(WickWaitEnd){ call->place.sp, call->descriptor },
                                       now_ns);
            follows_loss = false;
          }
      wick_loop_finder_advance (finder, now_ns);
    }
  return now_ns;
}

static void
test_case (gconstpointer data)
{
  const Case *test = data;
  g_autoptr (GString) lengths = g_string_new (NULL);
  WickLoopFinder *finder = wick_loop_finder_new (add_length, lengths);

  feed (finder, test->script);
  wick_loop_finder_finish (finder);
  wick_loop_finder_free (finder);
  g_assert_cmpstr (g_strchug (lengths->str), ==, test->lengths_ms);
}

/* A trigger needs a stall as soon as it has ended, and a hang while it lasts. */
static void
test_reports_without_delay (void)
{
  g_autoptr (GString) lengths = g_string_new (NULL);
  WickLoopFinder *finder = wick_loop_finder_new (add_length, lengths);
  uint64_t now_ns = feed (finder, "m L 1 L 1 L 1 L 70 L");

  g_assert_cmpstr (lengths->str, ==, " 1 1 1 70");
  g_assert_cmpuint (wick_loop_finder_get_running_turn (finder), ==, now_ns);
  wick_loop_finder_begin_wait (finder, &(WickWaitBegin){ .place = calls[0].place },
                               now_ns + 90 * MS);
  g_assert_cmpstr (lengths->str, ==, " 1 1 1 70 90");
  g_assert_cmpuint (wick_loop_finder_get_running_turn (finder), ==, 0);
  wick_loop_finder_free (finder);
}

static void
check_order (const WickTurn *turn, void *n_turns)
{
  g_assert_cmpuint (turn->start_ns, <=, turn->end_ns);
  ++*(guint *) n_turns;
}

/* The program can write anything into its channel. */
static void
test_random_calls (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (19);
  guint n_turns = 0, n_calls = 100000;
  WickLoopFinder *finder = wick_loop_finder_new (check_order, &n_turns);

  for (guint i = 0; i < n_calls; i++)
    {
      uint64_t now_ns = i * MS + g_rand_int_range (random, 1, 3 * MS);
      WickWaitBegin begin = { .place = { .pc = g_rand_int_range (random, 0, 6),
                                         .sp = g_rand_int_range (random, -3, 3),
                                         .n_array_bytes = g_rand_int (random),
                                         .function = WICK_WAIT_POLL,
                                         .polls_one = g_rand_boolean (random) } };

      wick_loop_finder_begin_wait (finder, &begin, now_ns);
      if (g_rand_int_range (random, 0, 10) > 0)
        wick_loop_finder_end_wait (
            finder, &(WickWaitEnd){ begin.place.sp, (gint32) g_rand_int (random) }, now_ns);
    }
  wick_loop_finder_finish (finder);
  wick_loop_finder_free (finder);
  g_assert_cmpuint (n_turns, >, 0);
  g_assert_cmpuint (n_turns, <, n_calls);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/loop-finder/", cases[i].name, NULL);

      g_test_add_data_func (path, &cases[i], test_case);
    }
  g_test_add_func ("/loop-finder/reports-without-delay", test_reports_without_delay);
  g_test_add_func ("/loop-finder/random-calls", test_random_calls);
  return g_test_run ();
}
