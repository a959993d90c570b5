#!/usr/bin/env python3
"""Usage: locks.py WICK LOCKS

Measures what `wick record --wall` costs a program that takes locks, as ratios to bare runs that
alternate with the recorded ones. docs/performance.md has the method.
"""
import os
import statistics
import subprocess
import sys
import tempfile

WICK, LOCKS = map(os.path.abspath, sys.argv[1:3])
RECORD = [WICK, "record", "--wall", "--no-symbols", "-o", "profile"]
ROUNDS = 11
LIMITS = {"uncontended": 1.1, "contended": 1.15}


def measure(command: list[str]) -> dict[str, float]:
    output = subprocess.run(command, check=True, text=True, capture_output=True).stdout
    return {name: float(ns) for name, ns in map(str.split, output.splitlines())}


def main() -> bool:
    missed = False
    for part, limit in LIMITS.items():
        rounds = [(measure([LOCKS, part]), measure(RECORD + [LOCKS, part])) for _ in range(ROUNDS)]
        for name in rounds[0][0]:
            bare_ns = statistics.median(bare[name] for bare, _ in rounds)
            ratio = statistics.median(recorded[name] / bare[name] for bare, recorded in rounds)
            missed |= ratio > limit
            print(f"{part} {name}, {bare_ns:.1f} ns: {ratio:.3f} times a bare run "
                  f"(at most {limit}{'; MISSED' if ratio > limit else ''})", flush=True)
    return missed


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    sys.exit(main())
