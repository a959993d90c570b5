#!/usr/bin/env python3
"""Usage: large-trace.py WICK [MEGABYTES]

Opens traces of 500 MB and of a tenth that size with `wick report`, and compares the memory with the
size of the file. Times are CPU time. Fails if a target is missed.
"""
import json
import os
import random
import subprocess
import sys
import tempfile

wick = sys.argv[1]
size = int(sys.argv[2] if len(sys.argv) > 2 else 500) * 10**6
misses = []
TASK_US = 10000
N_THREADS = 8


def make_task(rand):
    slices, start = [(0, 0, TASK_US - 1)], 1
    while start < TASK_US - 900:
        length = rand.randrange(50, 800)
        slices.append((rand.randrange(1, 200), start, length))
        slices.append((rand.randrange(200, 2000), start + 5, rand.randrange(1, length - 10)))
        start += length + rand.randrange(20)
    return slices


def as_chrome(tid, name, start, length):
    return (f'{{"pid":4021,"tid":{tid},"ts":{start},"ph":"X","cat":"toplevel","name":"Task{name}",'
            f'"args":{{"src_file":"../../base/task{name}.cc"}},"dur":{length},"tdur":{length}}},\n')


def as_bare(tid, name, start, length):
    return f'{{"ph":"X","pid":1,"tid":{tid},"ts":{start},"dur":{length},"name":"f{name}"}},\n'


def as_edges(tid, name, start, length):
    return (f'{{"ph":"B","pid":1,"tid":{tid},"ts":{start},"name":"f{name}"}},\n'
            f'{{"ph":"E","pid":1,"tid":{tid},"ts":{start + length}}},\n')


def write_trace(path, style, limit):
    """Returns the sum of the outermost events, in nanoseconds."""
    rand = random.Random(1)
    tasks = [make_task(rand) for _ in range(1000)]
    n_tasks = 0
    with open(path, "w") as file:
        written = file.write("[")
        while written < limit:
            tid, base = n_tasks % N_THREADS, n_tasks // N_THREADS * TASK_US
            written += file.write("".join([style(tid, name, base + start, length)
                                           for name, start, length in rand.choice(tasks)]))
            n_tasks += 1
    return n_tasks * (TASK_US - 1) * 1000


def measure(path, total_ns):
    """CPU seconds, and peak memory in bytes."""
    process = subprocess.Popen([wick, "report", "--json", "-n", "1", path], stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0 or json.loads(output)["samples"] != total_ns:
        sys.exit(f"wick did not find {total_ns} ns in the trace")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def judge(name, value, target):
    print(f"  {name:34}{value:8.2f} x  target {target:g}{'  MISS' if value > target else ''}")
    if value > target:
        misses.append(name)


with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "trace.json")
    for title, style in (("events as Chrome writes them", as_chrome),
                         ("the shortest whole events", as_bare), ("begin and end events", as_edges)):
        tenth_seconds, tenth_memory = measure(path, write_trace(path, style, size // 10))
        seconds, memory = measure(path, write_trace(path, style, size))
        print(f"{title}: {seconds:.1f} s, {memory / 1e6:.0f} MB")
        judge("memory, against the file", memory / os.path.getsize(path), 3)
        judge("time, against a tenth the size", seconds / tenth_seconds, 13)
        judge("memory, against a tenth the size", memory / tenth_memory, 12)

sys.exit("Missed: " + ", ".join(misses) if misses else 0)
