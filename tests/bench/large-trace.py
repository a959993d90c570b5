#!/usr/bin/env python3
"""Usage: large-trace.py WICK [MEGABYTES [STYLE...]]

Opens traces of 500 MB and of a tenth that size with `wick report`, and compares the memory with the
size of the text. Times are CPU time. Fails if a target is missed.
"""
import gzip
import json
import os
import random
import subprocess
import sys
import tempfile

TASK_US = 10000
N_THREADS = 8
N_NODES = 5000
SAMPLE_US = 200
misses = []


def make_task(rand):
    """The name, start and length of each event of a task."""
    slices, start = [(0, 0, TASK_US - 1)], 1
    while start < TASK_US - 900:
        length = rand.randrange(50, 800)
        slices.append((rand.randrange(1, 200), start, length))
        slices.append((rand.randrange(200, 2000), start + 5, rand.randrange(1, length - 10)))
        start += length + rand.randrange(20)
    return slices


def as_chrome(tid, base, task):
    return "".join([
        f'{{"pid":4021,"tid":{tid},"ts":{base + start},"ph":"X","cat":"toplevel","name":"Task{name}",'
        f'"args":{{"src_file":"../../base/task{name}.cc"}},"dur":{length},"tdur":{length}}},\n'
        for name, start, length in task])


def as_devtools(tid, base, task):
    """Adds V8's samples of the same time."""
    n_samples = TASK_US // SAMPLE_US
    head = f'{{"pid":4021,"tid":{tid},"ts":{base},"ph":"P","id":{tid},'
    text = as_chrome(tid, base, task)
    profile = {"samples": [1 + (task[i % len(task)][2] * 7 + i) % N_NODES for i in range(n_samples)]}
    if base == 0:
        text += head + '"name":"Profile"},\n'
        profile["nodes"] = [{"id": i, "parent": i // 2 or None, "callFrame": {"functionName": f"f{i}"}}
                            for i in range(1, N_NODES + 1)]
    data = json.dumps({"cpuProfile": profile, "timeDeltas": [SAMPLE_US] * n_samples}, separators=",:")
    return f'{text}{head}"name":"ProfileChunk","args":{{"data":{data}}}}},\n'


def as_clang(tid, base, task):
    """Each event but the outermost names a template of its own, and so is a new stack."""
    text = "".join([
        f'{{"pid":4021,"tid":{tid},"ph":"X","ts":{base + start},"dur":{length},"name":"InstantiateClass",'
        f'"args":{{"detail":"std::vector<Item{name}<{tid}, {base + start}>, std::allocator<Item{name}>>"}}}},\n'
        for name, start, length in task[1:]]) + as_short(tid, base, task[:1])
    if base == 0 and tid == 0:
        text += '{"ph":"X","ts":0,"dur":1,"name":"Total Source","args":{"avg ms":0}},\n'
    return text


def as_short(tid, base, task):
    return "".join([f'{{"ph":"X","pid":4021,"tid":{tid},"ts":{base + start},"dur":{length},"name":"f{name}"}},\n'
                    for name, start, length in task])


def as_edges(tid, base, task):
    return "".join([f'{{"ph":"B","pid":1,"tid":{tid},"ts":{base + start},"name":"f{name}"}},\n'
                    f'{{"ph":"E","pid":1,"tid":{tid},"ts":{base + start + length}}},\n'
                    for name, start, length in task])


STYLES = {"chrome": as_chrome, "gzip": as_chrome, "devtools": as_devtools, "clang": as_clang,
          "short": as_short, "edges": as_edges}


def write_trace(path, style, limit):
    """Returns the size of the text, and the sum of the outermost events in nanoseconds."""
    rand = random.Random(1)
    tasks = [make_task(rand) for _ in range(1000)]
    n_tasks = 0
    with gzip.open(path, "wt", compresslevel=1) if style == "gzip" else open(path, "w") as file:
        written = file.write("[")
        while written < limit:
            written += file.write(STYLES[style](n_tasks % N_THREADS, n_tasks // N_THREADS * TASK_US,
                                                rand.choice(tasks)))
            n_tasks += 1
    return written, n_tasks * (TASK_US - 1) * 1000


def measure(wick, path, style, limit):
    """Returns the size of the text, CPU seconds, and the peak memory in bytes."""
    size, total_ns = write_trace(path, style, limit)
    process = subprocess.Popen([wick, "report", "--json", "-n", "1", "--measure",
                                "events" if style == "devtools" else "wall", path], stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0 or json.loads(output)["samples"] != total_ns:
        sys.exit(f"wick did not find {total_ns} ns in the trace")
    return size, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def judge(style, name, value, target):
    print(f"  {name:34}{value:8.2f} x  target {target:g}{'  MISS' if value > target else ''}")
    if value > target:
        misses.append(f"{style}: {name}")


def main():
    wick = sys.argv[1]
    limit = int(sys.argv[2] if len(sys.argv) > 2 else 500) * 10**6
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "trace.json")
        for style in sys.argv[3:] or STYLES:
            _, tenth_seconds, tenth_memory = measure(wick, path, style, limit // 10)
            size, seconds, memory = measure(wick, path, style, limit)
            print(f"{style}: {seconds:.1f} s, {memory / 1e6:.0f} MB")
            judge(style, "memory, against the text", memory / size, 3)
            judge(style, "time, against a tenth the size", seconds / tenth_seconds, 13)
            judge(style, "memory, against a tenth the size", memory / tenth_memory, 12)
    sys.exit("Missed: " + "; ".join(misses) if misses else 0)


if __name__ == "__main__":
    main()
