#!/usr/bin/env python3
"""Usage: coverage.py WICK WORKLOAD [RUNS]

Records loops of many lengths with each clock, and prints how often the margin that `wick report`
gives for one function covers the share that the program measured. docs/performance.md has the method.
"""
import json
import math
import os
import subprocess
import sys
import tempfile

WICK, WORKLOAD = map(os.path.abspath, sys.argv[1:3])
RUNS = int(sys.argv[3]) if len(sys.argv) > 3 else 20
# Round lengths, a frame at 60 Hz, and two that lie within the perf clock's own periods.
LENGTHS_US = (250, 700, 930, 1000, 4000, 5000, 16667, 20000)
PROMISED = 0.95


def run(*command: str, clock: str = "") -> str:
    return subprocess.run(command, check=True, text=True, capture_output=True,
                          env=os.environ | {"WICK_CLOCK": clock}).stdout


def is_covered(clock: str, kind: str, length_us: int) -> bool:
    output = run(WICK, "record", "-o", "profile", WORKLOAD, "periodic", kind, str(length_us), "500", clock=clock)
    used = {line.split()[0]: int(line.split()[1]) for line in output.splitlines()[:2]}
    report = json.loads(run(WICK, "report", "--json", "profile"))
    row = next((row for row in report["functions"] if row["name"] == "first_part"), None)
    truth = used["first_part"] / used["process"]
    return row is not None and abs(row["total"] / report["samples"] - truth) <= row["total_margin"]


def measure(clock: str, runs: int) -> float:
    counts = []
    for kind in ("spin", "sleep"):
        counts += [sum(is_covered(clock, kind, length) for _ in range(runs)) for length in LENGTHS_US]
        cells = (f"{length / 1000:g} ms {count}" for length, count in zip(LENGTHS_US, counts[-len(LENGTHS_US):]))
        print(f"{clock}, loops that {kind}, covered of {runs}: {', '.join(cells)}", flush=True)
    coverage = sum(counts) / (runs * len(counts))
    print(f"{clock}: {coverage:.1%} in all")
    return coverage


def main() -> bool:
    coverage = measure("perf", RUNS)
    # Timers tick at the kernel's fixed pace, so they promise nothing, and `wick` says so.
    measure("timer", RUNS // 4)
    return coverage < PROMISED - 2 * math.sqrt(PROMISED * (1 - PROMISED) / (2 * RUNS * len(LENGTHS_US)))


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    sys.exit(main())
