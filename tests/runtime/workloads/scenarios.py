"""Usage: scenarios.py SCENARIO [ARGUMENT]

The Python programs that test-python.c records. Each prints what it has measured as lines of the
form `NAME NUMBER`, with times in microseconds. They run on Python 3.9 and later.
"""
import sys
import threading
import time

clock = time.thread_time


def tell(name, seconds):
    print(name, round(seconds * 1e6), flush=True)


def spin(seconds):
    end = clock() + seconds
    while clock() < end:
        for _ in range(3000):
            pass


def timed(name, function, *arguments):
    start = clock()
    function(*arguments)
    tell(name, clock() - start)


class Model:
    def score(self, rounds):
        hot = cold = 0
        for _ in range(rounds):
            start = clock()
            for _ in range(60000): pass  # the hot line
            middle = clock()
            for _ in range(20000): pass
            hot += middle - start
            cold += clock() - middle
        tell("hot", hot)
        tell("cold", cold)


def pack(data):
    import zlib
    return zlib.compress(data, 9)


def serve():
    data = bytes(str(list(range(20000))), "ascii")
    end = clock() + 0.12
    while clock() < end:
        pack(data)


def weigh(item):
    for _ in range(3000):
        pass
    return -item


def rank():
    end = clock() + 0.12
    while clock() < end:
        sorted(range(50), key=weigh)


def größe_尺寸():
    import fractions
    end = clock() + 0.1
    while clock() < end:
        sum(fractions.Fraction(1, n) for n in range(1, 100))


def shares():
    timed("score", Model().score, 150)
    timed("serve", serve)
    timed("rank", rank)
    timed("library", größe_尺寸)


def produce():
    for _ in range(30):
        spin(0.002)
        yield


def relay():
    yield from produce()


def consume():
    for _ in relay():
        pass


async def fetch():
    import asyncio
    for _ in range(30):
        spin(0.002)
        await asyncio.sleep(0)


async def handle():
    await fetch()


def descend(depth, seconds=0.06):
    return descend(depth - 1, seconds) if depth > 1 else spin(seconds)


def frames():
    import asyncio
    consume()
    asyncio.run(handle())
    sys.setrecursionlimit(20000)
    descend(900)


def too_deep():
    sys.setrecursionlimit(20000)
    threading.stack_size(64 << 20)
    start = time.process_time()
    thread = threading.Thread(target=descend, args=(6000, 0.3))
    thread.start()
    thread.join()
    tell("all", time.process_time() - start)


def rename():
    threading.current_thread().name = "renamed"
    spin(0.06)


class Worker(threading.Thread):
    def run(self):
        vars(self)  # gives the object a real dict
        spin(0.06)


def in_child():
    spin(0.06)


def family():
    import multiprocessing
    import os
    for thread in (threading.Thread(target=spin, args=(0.06,), name="a name longer than 15 bytes ü"),
                   threading.Thread(target=rename), Worker(name="subclass")):
        thread.start()
        thread.join()
    if os.fork() == 0:
        spin(0.06)
        os._exit(0)
    os.wait()
    for method in "fork", "spawn":
        child = multiprocessing.get_context(method).Process(target=in_child)
        child.start()
        child.join()


def hog(stop):
    while not stop:
        for _ in range(3000):
            pass


def read_active_time():
    with open("/proc/thread-self/schedstat", "rb", buffering=0) as file:
        return sum(map(int, file.read(100).split()[:2])) / 1e9


def poll(stop):
    """Measures its waits for the GIL: what is left without sleeping, running and being queued."""
    start = time.monotonic() - read_active_time()
    sys.setswitchinterval(0.06)
    for _ in range(4):
        time.sleep(0.02)
    stop.append(True)
    tell("waited", time.monotonic() - read_active_time() - start - 4 * 0.02)


def gil():
    stop = []
    thread = threading.Thread(target=poll, args=(stop,), name="poller")
    thread.start()
    hog(stop)
    thread.join()


def churn(seconds="0.4"):
    """Function number N is `f_N` in the file `<N>`. It begins on line N % 50 + 1, and is called by
    `via_M`, where M is N % 7. Each is freed at once, so that the next gets its address."""
    callers = {}
    for m in range(7):
        exec(f"def via_{m}(f): return list(map(f, range(8)))", callers)
    end = clock() + float(seconds)
    n = 100000
    while clock() < end:
        n += 1
        names = {}
        exec(compile("\n" * (n % 50) + f"def f_{n}(x):\n  for _ in range(150): pass",
                     f"<{n}>", "exec"), names)
        callers[f"via_{n % 7}"](names.pop(f"f_{n}"))
    print("functions", n - 100000)


class Node:
    def __init__(self, depth):
        self.value = call_a(depth)

    @property
    def twice(self):
        return call_c(0)


def call_a(depth):
    return call_b(depth - 1) if depth else 0


def call_b(depth):
    try:
        return max(call_d(depth), key=call_c)
    except KeyError:
        return Node(depth).twice


def call_c(item):
    return item


def call_d(depth):
    yield 1
    if depth % 2:
        raise KeyError
    yield call_a(depth)


def calls(seconds="0.3"):
    """Does nothing but make and end frames, in all the ways that there are."""
    end = clock() + float(seconds)
    while clock() < end:
        call_a(6)


def on_signal(*scenarios):
    """Runs the scenarios once SIGUSR1 has come, so that Wick can attach first."""
    import signal
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    print("ready", flush=True)
    signal.sigwait([signal.SIGUSR1])
    for scenario in scenarios:
        globals()[scenario]()


def install_filter(refused_call=-1):
    """Installs a seccomp filter that fails one system call with EPERM."""
    import ctypes
    import struct
    load_number, jump_if_equal, give, fail, allow = 0x20, 0x15, 0x06, 0x50001, 0x7fff0000
    steps = [(load_number, 0, 0, 0), (jump_if_equal, 0, 1, refused_call), (give, 0, 0, fail), (give, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBi", *step) for step in steps))
    prctl, set_no_new_privs, set_seccomp, mode_filter = ctypes.CDLL(None).prctl, 38, 22, 2
    assert prctl(set_no_new_privs, *map(ctypes.c_long, (1, 0, 0, 0))) == 0
    assert prctl(set_seccomp, mode_filter, struct.pack("HP", len(steps), ctypes.addressof(code))) == 0


def sandboxed(*refused_calls):
    for call in refused_calls:
        install_filter(int(call))
    in_child()


def sandboxed_on_signal():
    install_filter()
    on_signal("in_child")


def line_tables():
    """For each function of some modules: its first line, its table, and each instruction's line."""
    import argparse
    import asyncio.base_events
    import dis
    codes = []
    for module in argparse, asyncio.base_events:
        with open(module.__file__) as file:
            codes.append(compile(file.read(), "", "exec"))
    for code in codes:
        codes.extend(constant for constant in code.co_consts if isinstance(constant, type(code)))
        if sys.version_info < (3, 10):
            starts, table = dict(dis.findlinestarts(code)), code.co_lnotab
        else:
            starts, table = {start: line for start, _, line in code.co_lines()}, code.co_linetable
        lines = [0]
        for at in range(0, len(code.co_code), 2):
            lines.append(starts.get(at, lines[-1]) or 0)
        print(code.co_firstlineno, "x" + table.hex(), *lines[1:])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
