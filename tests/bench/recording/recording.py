#!/usr/bin/env python3
"""Usage: recording.py PART WICK PAUSE COSTS LOOPS

Measures one part of what recording costs, and fails if a target is missed. docs/performance.md
describes each.
"""
import glob
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time

from targets import check, misses, run

WICK, PAUSE, COSTS, LOOPS = map(os.path.abspath, sys.argv[2:6])
PERF = ["perf", "record", "-q", "-N", "-e", "task-clock:u", "--call-graph", "dwarf", "--user-callchains",
        "-o", "perf.data"]
QUERY = ("create table t as with recursive n(i) as (select 1 union all select i + 1 from n where "
         "i < 300000) select i, hex(i * 7919 % 100003) h from n; create index by_h on t(h); "
         "select count(distinct h), sum(i) from t; drop table t;")
PROGRAMS = {
    "sqlite3": ["/usr/bin/sqlite3", ":memory:", QUERY * 24],
    "python3": ["/usr/bin/python3", "-c",
                "import json, re\nfor i in range(300):\n"
                "  text = json.dumps([{'n': n, 's': str(n)} for n in range(20000)])\n"
                "  re.findall(r'\\d+', text), json.loads(text)"],
}


def told(command):
    return {name: float(number) for name, number in re.findall(r"^(\w+) ([\d.]+)$", run(command), re.M)}


def record(hz, symbols=False):
    return [WICK, "record", "-o", "profile", "-F", str(hz)] + ([] if symbols else ["--no-symbols"])


def gperftools(hz, method):
    # Meson's library path leads to our libprofiler. libgcc comes first, since libunwind would
    # otherwise stand in for its functions.
    return ["env", "-u", "LD_LIBRARY_PATH", "LD_PRELOAD=libgcc_s.so.1:libprofiler.so.0", "CPUPROFILE=profile",
            f"CPUPROFILE_FREQUENCY={hz}", f"TCMALLOC_STACKTRACE_METHOD={method}"]


def info():
    return json.loads(run([WICK, "info", "--json", "profile"]))


def compare_pauses(command):
    """The profiler's and the empty handler's microseconds, in the median run by their ratio."""
    runs = [[int(ns) / 1000 for ns in run(command).split()[1:]] for _ in range(5)]
    return sorted(runs, key=lambda pauses: pauses[0] / pauses[-1])[2]


def measure_pause():
    for frames, size, limit in [("1000", "small", 1.5), ("64", "large", 1.5), ("64", "small", 1.05)]:
        program = [PAUSE, frames, size, "0.6"]
        ours, empty = compare_pauses(record(4000) + program + ["alternate"])
        check(f"{frames} {size} frames, {ours:.1f} us beside {empty:.1f}", ours / empty,
              "times the empty handler", limit)
    [theirs] = compare_pauses(PERF + ["-F", "4000"] + program)
    print(f"  perf, which needs no signal: {theirs:.1f} us, {theirs / empty:.2f} times")
    for method in ("libunwind", "libgcc"):
        theirs, empty = compare_pauses(gperftools(1, method) + program + ["alternate", "clock"])
        print(f"  gperftools with {method}: {theirs:.1f} us, {theirs / empty:.2f} times")


def watch(command, from_s, to_s):
    """The CPU seconds of each child of `wick` by its name, and the file's growth, between those times."""
    def read():
        return {open(f"/proc/{pid}/comm").read().strip():
                sum(int(open(path).read().split()[0]) for path in glob.glob(f"/proc/{pid}/task/*/schedstat")) / 1e9
                for pid in children} | {"bytes": sum(map(os.path.getsize, glob.glob("profile")))}

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        time.sleep(from_s)
        children = run(["pgrep", "-P", str(process.pid)]).split()
        before = read()
        time.sleep(to_s - from_s)
        after = read()
        process.terminate()
    return {name: after[name] - before[name] for name in after}


def watch_per_stack(hz, command, program, what):
    used = watch(record(hz) + command, 3, 6)
    summary = info()
    return used[what] / (used[program] * hz * summary["stacks_taken"] / summary["samples"])


def measure_collector():
    for name, command in PROGRAMS.items():
        for hz, limit_us in ((1000, 5), (10000, 2)):
            check(f"collector on {name} at {hz} Hz",
                  1e6 * watch_per_stack(hz, command, name, "wick-collector"), "us a stack", limit_us)
    known_us = 1e6 * watch_per_stack(1000, [PAUSE, "12", "small", "10"], "pause", "wick-collector")
    print(f"  on a loop whose addresses are all known, at 1000 Hz: {known_us:.1f} us a stack")
    run(record(10000) + ["sh", "-c", 'for i in $(seq $(nproc)); do "$@" & done; wait', "sh"]
        + PROGRAMS["sqlite3"])
    check(f"lost of {info()['samples']} at 10 kHz with every core busy", info()["lost"], "samples", 0)


def added_cpu(recorder, *then):
    """All CPU seconds of the commands, less those in which the program ran its own loop."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    own_s = float(run(recorder + [PAUSE, "64", "small", "10"]).split()[0])
    outputs = [run(command) for command in then]
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime - own_s, outputs


def measure_total():
    alone_s, _ = added_cpu([])
    seconds, _ = added_cpu(record(1000, symbols=True), [WICK, "export", "-f", "svg", "-o", "-", "profile"])
    results = {"wick": (seconds, info()["stacks_taken"])}
    seconds, _ = added_cpu(gperftools(1000, "libunwind"), ["google-pprof", "--collapsed", PAUSE, "profile"])
    results["gperftools, pprof"] = (seconds, info()["samples"])
    seconds, _ = added_cpu(PERF + ["-F", "1000"], ["perf", "report", "--stdio"])
    results["perf"] = (seconds, len(run(["perf", "script", "-G", "-F", "tid"]).split()))
    each_us = {name: (seconds - alone_s) / n_stacks * 1e6 for name, (seconds, n_stacks) in results.items()}
    for name, (seconds, n_stacks) in results.items():
        print(f"  {name:18} {seconds - alone_s:5.2f} s {n_stacks:6} stacks {each_us[name]:6.1f} us each")
    check("CPU added for each stack", each_us.pop("wick") / min(each_us.values()), "times the better peer", 1)


def measure_annotations():
    alone, recorded = told([COSTS, "annotations"]), told(record(1000) + [COSTS, "annotations"])
    print(f"reading the clock: {recorded['clock']:.1f} ns")
    check("label push and pop", recorded["label"], "ns", 5)
    check("marker", recorded["marker"], "ns", 60)
    check("label with no runtime", alone["label"], "ns", 2)
    check("marker with no runtime", alone["marker"], "ns", 1)
    rate = told(record(1000) + [COSTS, "steady_markers"])["rate"]
    check("time for each of a steady stream of markers", 1e6 / rate, "us", 1)
    check("lost of those", 3_000_000 - info()["markers"], "markers", 0)


def all_cpu(command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_single_threaded():
    rounds = [(told([LOOPS]), told(record(1000) + [LOOPS])) for _ in range(9)]
    for name in rounds[0][0]:
        check(name, min(ours[name] for _, ours in rounds) / min(bare[name] for bare, _ in rounds),
              "times a bare run", 1.05)


def measure_tree():
    script = "i=0; while [ $i -lt 2000 ]; do /bin/true; i=$((i + 1)); done"
    recorders = {"wick": record(1000, symbols=True), "perf": PERF + ["-F", "1000"]}
    for shell in ("bash", "dash"):
        ratios = {name: [] for name in recorders}
        for _ in range(5):
            bare = all_cpu([shell, "-c", script])
            for name, recorder in recorders.items():
                ratios[name].append(all_cpu(recorder + [shell, "-c", script]) / bare)
        check(f"2,000 times /bin/true from {shell}, all CPU", statistics.median(ratios["wick"]),
              "times a bare run", 1.5)
        print(f"  perf: {statistics.median(ratios['perf']):.2f} times")


def measure_process():
    command = [COSTS, "brief_processes"]
    alone = told(command)["ms"]
    print(f"alone {alone:.2f} ms; gperftools adds {told(gperftools(1000, 'libunwind') + command)['ms'] - alone:.2f} ms")
    check("start and exit", told(record(1000) + command)["ms"] - alone, "ms added", 3)
    used = watch(record(1000) + [COSTS, "idle", "60"], 2, 12)
    check("idle process", (used["wick-collector"] + used["costs"]) * 10, "% of a core", 0.1)


def peak_mb(recorder, *scenario):
    """The peak resident sizes of the program and of the collector, which outlives it, together."""
    script = ('/usr/bin/time -o peak -f %M "$@"; '
              'for pid in $(pgrep -P $PPID wick-collector); do grep VmHWM /proc/$pid/status >> peak; done')
    run(recorder + ["sh", "-c", script, "sh", COSTS, *scenario])
    return sum(map(int, re.findall(r"\d+", open("peak").read()))) / 1024


def measure_memory():
    alone = peak_mb([], "plain")
    print(f"one hot function: {peak_mb(record(1000), 'plain') - alone:.1f} MB")
    short, long = (peak_mb(record(10000), "many_stacks", ms, "30") - alone for ms in ("4000", "40000"))
    check("ever new stacks at 10 kHz for 4 s", short, "MB", 32)
    check("the same for 40 s", long, "MB", min(32, round(short * 1.1 + 1, 1)))
    few, many = (peak_mb(record(10000), "living_threads", n) - peak_mb([], "living_threads", n)
                 for n in ("100", "600"))
    check("each thread", (many - few) * 1024 / 500, "KB", 64)


def measure_file():
    for hz in (1000, 10000):
        check(f"known stacks at {hz} Hz", watch_per_stack(hz, [PAUSE, "64", "small", "60"], "pause", "bytes"),
              "bytes each", 8)
    for name, command in PROGRAMS.items():
        run(record(1000, symbols=True) + command)
        run(PERF + ["-F", "1000"] + command)
        ours, theirs = os.path.getsize("profile"), os.path.getsize("perf.data")
        check(f"{name}: {ours / 1e6:.2f} MB beside perf's {theirs / 1e6:.0f} MB", ours / theirs, "of it", 0.05)


def outside(clock: str, hz: int, symbols: bool = False) -> list[str]:
    return ["env", "WICK_CLOCK=" + clock] + record(hz, symbols) + ["--outside"]


def measure_outside_pause() -> None:
    program = [PAUSE, "64", "small", "0.3"]
    commands = {"empty": record(4000) + program + ["alternate"], "ring": outside("perf", 4000) + program,
                "perf": PERF + ["-F", "4000"] + program}
    rounds = [{name: int(run(command).split()[-1]) / 1000 for name, command in commands.items()} for _ in range(9)]
    ratios = {name: statistics.median(pauses[name] / pauses["empty"] for pauses in rounds) for name in commands}
    print(f"empty handler {statistics.median(pauses['empty'] for pauses in rounds):.1f} us; "
          f"perf {ratios['perf']:.2f} times that")
    check("pause for a sample from the perf ring", ratios["ring"], "times the empty handler", 0.77)


def measure_outside_total() -> None:
    alone_s, _ = added_cpu([])
    seconds, _ = added_cpu(PERF + ["-F", "1000"], ["perf", "report", "--stdio"])
    perf_us = (seconds - alone_s) / len(run(["perf", "script", "-G", "-F", "tid"]).split()) * 1e6
    seconds, _ = added_cpu(outside("perf", 1000, symbols=True), [WICK, "report", "profile"])
    ours_us = (seconds - alone_s) / info()["stacks_taken"] * 1e6
    check(f"CPU added for each stack, {ours_us:.0f} us beside {perf_us:.0f}", ours_us / perf_us, "times perf's", 0.5)


def measure_outside_programs() -> None:
    command = ["/usr/bin/sqlite3", ":memory:", QUERY * 8]
    run(outside("perf", 1000, symbols=True) + command)
    run(PERF + ["-F", "1000"] + command)
    check("file", os.path.getsize("profile") / os.path.getsize("perf.data"), "of perf's", 0.05)
    run(outside("perf", 1000) + ["sh", "-c", 'for i in $(seq $((2 * $(nproc)))); do "$@" & done; wait', "sh"] + command)
    check(f"lost of {info()['samples']} at 1 kHz with every core busy", info()["lost"], "samples", 0)


def measure_outside_tracer() -> None:
    """The loop runs for a fixed time, so the share of it that was the loop's own gives its speed."""
    program = [PAUSE, "64", "small", "1"]
    ratios = [float(run(program).split()[0]) / float(run(outside("timer", 10000) + program).split()[0])
              for _ in range(7)]
    check(f"run time under the tracer, at {info()['real_rate_hz']} Hz", statistics.median(ratios),
          "times a bare run", 1.05)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    globals()["measure_" + sys.argv[1].replace("-", "_")]()
sys.exit(len(misses) > 0)
