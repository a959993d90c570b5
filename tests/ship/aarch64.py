"""Runs inside the emulated AArch64 machine that build-aux/check-aarch64 starts."""
import functools
import json
import os
import re
import subprocess
import sys

from harness import BUILD, SOURCE, WICK, assert_equal, main, read_stacks, run

FOLDER = BUILD.parent
TESTS = BUILD / "tests/runtime"
PREFIXES = tuple(word for word in sys.argv[1:] if word.startswith("/"))
# A thread starts in libc, which is stripped, as are Debian's programs.
FROM_ENTRY = r"^(_start|libc\.so\.6\+\w+|sqlite3\+\w+(?=;__libc_start_main));"
# Emulation is slow, so by default only the tests that depend most on the processor run.
# They run as an ordinary user, and so with the timer clock.
DEFAULT_PREFIXES = (
    "/accuracy/two-waits", "/annotations/markers", "/collector/helper-is-unseen/", "/drop-in/preloaded",
    "/drop-in/tick-service", "/sandbox/",
    *("/harm/" + name for name in (
        "allows-few-calls", "clones-and-forks", "deep-recursion", "ends-by-crash", "enters-strict-mode",
        "execs-in-sigprof-handler", "generated-code", "in-backtrace", "in-handler", "in-throw",
        "large-sigprof-handler", "main-exits-first", "megabyte-frames", "onstack-handler-without-stack",
        "sends-sigprof-to-thread", "sigprof-on-own-stack", "small-fibers", "small-signal-stack", "spawns",
        "vforks")))

os.environ.update(G_TEST_SRCDIR=str(SOURCE / "tests"), G_TEST_BUILDDIR=str(BUILD / "tests"),
                  G_DEBUG="fatal-criticals", LC_ALL="C.UTF-8", WICK_TEST_SOURCE_ROOT=str(SOURCE))


def record(*command) -> str:
    """As root, to whom alone Debian's kernel gives the perf clock."""
    return run(WICK, "record", "-F", 2000, "-o", "profile", "--", *command, timeout=300)


def weigh(stacks: dict[str, int], pattern: str) -> int:
    return sum(count for stack, count in stacks.items() if re.search(FROM_ENTRY + pattern, stack + ";"))


def test_split_with_perf_clock():
    output = record(TESTS / "workloads/workload", "split")
    used_ms = {name: int(ns) / 1e6 for name, ns in re.findall(r"^(\w+) (\d+)$", output, re.M)}
    stacks = read_stacks(WICK, "profile")
    assert json.loads(run(WICK, "info", "--json", "profile"))["stacks_taken"] > 1.5 * used_ms["total"]
    for name in ("sixty", "thirty", "ten"):
        recorded_ms = weigh(stacks, f".*;split;measure;{name};") / 2
        assert abs(recorded_ms - used_ms[name]) < 0.04 * used_ms["total"], f"{stacks}, {used_ms}"


def test_labels_with_signed_returns():
    record(FOLDER / "workload-signed", "labels")
    stacks = read_stacks(WICK, "profile")
    for path in ("outer;outer label;inner;inner label", "outer;outer label;inlined;inlined label",
                 "uses_helpers;by helper", "uses_helpers;from afar;large_frame", "overflows;survivor"):
        assert abs(weigh(stacks, f".*;labels;{path};hot;") / 2 - 60) <= 20, f"{path}: {stacks}"


def test_bare_assembly():
    record(TESTS / "workloads/workload", "generated_code")
    stacks = read_stacks(WICK, "profile")
    assert abs(weigh(stacks, ".*;generated_code;calls_assembly;bare_assembly;") / 2 - 100) <= 30, stacks


def assert_whole_stacks():
    stacks = read_stacks(WICK, "profile")
    others = {stack: count for stack, count in stacks.items() if not re.search(FROM_ENTRY, stack)}
    cut = sum(count for stack, count in others.items() if ";" in stack)
    total = sum(stacks.values())
    assert cut <= 0.01 * total and sum(others.values()) <= 0.1 * total, f"{others} of {total}"


def check_example(name: str):
    record(FOLDER / name, 2)
    assert_whole_stacks()
    assert json.loads(run(WICK, "info", "--json", "profile"))["markers"] >= 2


def test_sqlite3():
    assert_equal(record("sqlite3", ":memory:",
                        "with recursive n(i) as (select 1 union all select i + 1 from n where i < 50000)"
                        "select count(distinct hex(i * i)) from n"), "50000\n")
    assert_whole_stacks()


def test_dlopened():
    run(TESTS / "workloads/workload", "loads_runtime", BUILD / "runtime/libprofiler.so.0", timeout=60)
    stacks = read_stacks(WICK, "profile")
    assert abs(weigh(stacks, ".*;older_thread;after loading;hot;") - 20) <= 4, stacks


def test_wide_vectors():
    assert_equal(run(FOLDER / "wide-vectors", timeout=10), "2 2 2\n")
    assert_equal(record(FOLDER / "wide-vectors"), "2 2 2\n")


def check_program(name: str):
    """A failure ends the program, so it is started again with the tests that remain."""
    paths = [path for path in re.findall(r"^/.*", run(TESTS / name, "-l"), re.M)
             if path.startswith(PREFIXES or DEFAULT_PREFIXES)]
    failed = []
    while paths:
        with subprocess.Popen([TESTS / name, *(word for path in paths for word in ("-p", path))],
                              stdout=subprocess.PIPE, errors="replace") as process:
            for line in process.stdout:
                if result := re.match(r"(not )?ok \d+ (/\S+)", line):
                    print("#", line, end="", flush=True)
                    paths.remove(result[2])
                    failed += [result[2]] if result[1] else []
        if process.returncode < 0 and paths:
            failed.append(paths.pop(0))
            print("# not ok", failed[-1], flush=True)
        else:
            assert_equal(paths, [])
    assert_equal(failed, [])


test_example = functools.partial(check_example, "example")
test_example_with_signed_returns = functools.partial(check_example, "example-signed")
test_example_without_frame_pointers = functools.partial(check_example, "example-no-fp")
test_runtime = functools.partial(check_program, "test-runtime")
test_parts = functools.partial(check_program, "test-parts")

sys.argv[1:] = [word for word in sys.argv[1:] if word not in PREFIXES]
main(globals())
