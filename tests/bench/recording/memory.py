#!/usr/bin/env python3
"""Usage: memory.py cost|accuracy|heaptrack|growth WICK HEAP

Measures one part of `wick record --memory`, and fails if a target is missed. HEAP is the workload
heap.cc. docs/performance.md describes each part.
"""
import ctypes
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

WICK, HEAP = map(os.path.abspath, sys.argv[2:4])
RECORD = [WICK, "record", "--no-symbols", "-o", "profile"]
BINARY_TREES = """
local function make(depth)
  if depth == 0 then return {} end
  return {make(depth - 1), make(depth - 1)}
end
local function count(tree) return tree[1] and 1 + count(tree[1]) + count(tree[2]) or 1 end
local deepest = %d
local kept = make(deepest)
for depth = 4, deepest, 4 do
  local nodes = 0
  for _ = 1, 1 << (deepest - depth + 2) do nodes = nodes + count(make(depth)) end
  print(depth, nodes)
end
print(count(kept))
"""
QUERY = ("create table t as with recursive n(i) as (select 1 union all select i + 1 from n where "
         "i < 1000000) select i, hex(i * 7919 % 100003) || printf('%060d', i) h from n; "
         "create index by_h on t(h); select count(distinct h) from t;")
# What the workload's scenario `known` allocates.
TRUTHS = {
    "allocated": {"churn": 2e9, "spike": 3e8, "grow": 1.005e9, "leak": 1e8},
    "allocations": {"churn": 2e7, "spike": 6000, "grow": 200, "leak": 2e5},
    "peak": {"spike": 3e8},
    "live": {"leak": 1e8},
}


def cpu_seconds(command):
    """Of the command and all its descendants. `wick` does not wait for its collector, which lasts
    until it closes the pipe, so this process adopts it."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(command)
    try:
        while True:
            os.wait()
    except ChildProcessError:
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_cost():
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER
    for name, program, limit in [("Lua's binary trees", ["lua5.4", "-e", BINARY_TREES % 16], 1.15),
                                 ("four threads", [HEAP, "threads", "5000000"], 1.15),
                                 ("nothing but malloc and free", [HEAP, "churn"], None)]:
        rounds = [(cpu_seconds(RECORD + program), cpu_seconds(RECORD + ["--memory"] + program))
                  for _ in range(7)]
        plain = statistics.median(plain for plain, _ in rounds)
        ratio = statistics.median(memory / plain for plain, memory in rounds)
        if limit is None:
            print(f"{name}, {plain:.2f} s: {ratio:.3f} times a plain recording")
        else:
            check(f"{name}, {plain:.2f} s", ratio, "times a plain recording", limit)
        print(f"  heaptrack: {cpu_seconds(['heaptrack', '-o', 'peer'] + program) / plain:.1f} times", flush=True)


def report(measure):
    return json.loads(run([WICK, "report", "--json", "--measure", measure, "profile"]))


def measure_accuracy():
    errors, is_outside = [], []
    for _ in range(40):
        run(RECORD + ["--memory", HEAP, "known"])
        for measure, truths in TRUTHS.items():
            result, total = report(measure), sum(truths.values())
            errors.append(abs(result["samples"] / total - 1))
            is_outside.append(abs(result["samples"] - total) > result["samples_margin"])
            rows = {row["name"]: row for row in result["functions"]}
            for name, amount in truths.items():
                share = rows[name]["self"] / result["samples"]
                errors.append(abs(share / (amount / total) - 1))
                is_outside.append(abs(share - amount / total) > rows[name]["self_margin"])
    check(f"worst of {len(errors)} shares and totals", 100 * max(errors), "% off", 20)
    check("outside their margins", 100 * statistics.mean(is_outside), "%", 5)


def compare_with_heaptrack():
    program = ["sqlite3", ":memory:", QUERY]
    run(["heaptrack", "-o", "peer"] + program)
    run(RECORD + ["--memory"] + program)
    for measure, cost in [("allocations", "allocations"), ("peak", "peak")]:
        run(["heaptrack_print", "-f", *glob.glob("peer.*"), "-m", "0", "--flamegraph-cost-type", cost,
             "-F", "stacks", "-H", "sizes"])
        with open("stacks") as stacks:
            theirs = sum(int(line.split()[-1]) for line in stacks)
        compare(measure, theirs)
    with open("sizes") as sizes:
        compare("allocated", sum(int(size) * int(count) for size, count in map(str.split, sizes)))


def compare(measure, theirs):
    ours = report(measure)
    check(f"sqlite3, {measure}: {ours['samples']} ± {ours['samples_margin']} beside {theirs}",
          100 * abs(ours["samples"] / theirs - 1), "% off", 20)


def read_own_memory(wick):
    """The private KiB of wick, the program and the collector. The shared channel has a fixed size."""
    pids = [wick.pid] + run(["pgrep", "-P", str(wick.pid)]).split()
    texts = [open(f"/proc/{pid}/status").read() for pid in pids]
    return sum(int(kib) for text in texts for kib in re.findall(r"RssAnon:\s+(\d+)", text))


def measure_growth():
    for options in [], ["--keep-last=1"]:
        command = RECORD + options + ["--memory", HEAP, "threads", "2000000000"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as wick:
            time.sleep(5)
            early = read_own_memory(wick)
            time.sleep(20)
            late = read_own_memory(wick)
            wick.terminate()
        check(f"{' '.join(options) or 'whole run'}: {early / 1024:.1f} MiB after 5 s", (late - early) / 1024,
              "MiB more after 25 s", 1)
    samples = report("allocated")["stacks_taken"]
    print(f"{samples} sampled blocks, {os.path.getsize('profile') / samples:.0f} bytes of file for each")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    {"cost": measure_cost, "accuracy": measure_accuracy, "heaptrack": compare_with_heaptrack,
     "growth": measure_growth}[sys.argv[1]]()
    sys.exit(len(misses) > 0)
