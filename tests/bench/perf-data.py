#!/usr/bin/env python3
"""Usage: perf-data.py WICK PROGRAM [ARGUMENT...]

Records the program with `perf record --call-graph dwarf`, plain and compressed, and compares the
CPU time of `wick report` on that file with that of `perf report`. Fails if Wick is not faster, or if
the two totals differ.
"""
import json
import os
import re
import subprocess
import sys
import tempfile

wick, program = sys.argv[1], sys.argv[2:]
N_RUNS = 3


def measure(command):
    """The least CPU seconds of some runs, the peak memory in MB, and the output."""
    runs = []
    for _ in range(N_RUNS):
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"{command[0]} failed")
        runs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000, output))
    return min(runs)


def compare(name, options, path):
    subprocess.run(["perf", "record", "-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "--call-graph",
                    "dwarf", "-o", path, *options, "--", *program], stdout=subprocess.DEVNULL, check=True)
    ours_s, ours_mb, report = measure([wick, "report", "--json", path])
    # Wick always finds inlined frames. perf is spared that work.
    theirs_s, theirs_mb, text = measure(["perf", "report", "-i", path, "--stdio", "--no-inline"])
    info = json.loads(subprocess.check_output([wick, "info", "--json", path], stderr=subprocess.DEVNULL))
    if info["measures"][0]["total"] != int(re.search(r"Event count \(approx.\): (\d+)", text)[1]):
        sys.exit("The totals differ")
    print(f"{name}, {os.path.getsize(path) / 1e6:.1f} MB, {json.loads(report)['samples']} samples: "
          f"wick {ours_s:.2f} s and {ours_mb:.0f} MB, perf {theirs_s:.2f} s and {theirs_mb:.0f} MB; "
          f"ratio {ours_s / theirs_s:.2f}, target under 1")
    return ours_s < theirs_s


with tempfile.TemporaryDirectory() as folder:
    results = [compare("plain", [], folder + "/plain.data"),
               compare("compressed", ["-z"], folder + "/packed.data")]
sys.exit(0 if all(results) else 1)
