#!/usr/bin/env python3
"""Usage: gate.py WICK [FOLDER]

Measures how often `wick diff --fail-above 5` trips on sqlite3: between runs of the same work, and
when one function does twice its work. Fails if a rate misses its target. The recordings are kept in
FOLDER if one is given, and those that are there already are used again.
"""
import json
import os
import statistics
import subprocess
import sys
import tempfile

N_ROUNDS = 50  # each records the usual work twice and the doubled work once
FUNCTION = "sqlite3_randomness"
RANDOM_BYTES = 20_000  # FUNCTION takes time in proportion to this, and little else does
MAX_FALSE_ALARMS = 0.02
MIN_DETECTIONS = {1: 0.80, 5: 0.95}  # by the number of runs on a side
WORK = """
CREATE TABLE t (id INTEGER PRIMARY KEY, k INTEGER, s TEXT);
INSERT INTO t SELECT value, value * 7919 % 10007, printf('%x-%d', value * 2654435761, value)
  FROM generate_series(1, 200000);
CREATE INDEX by_s ON t (s);
CREATE INDEX by_k ON t (k);
SELECT sum(length(randomblob({random_bytes}))) FROM generate_series(1, 2000);
SELECT count(*) FROM t a JOIN t b ON a.k = b.id WHERE a.s LIKE '%a%';
SELECT k, count(*), max(s) FROM t GROUP BY k ORDER BY 3 LIMIT 1;
UPDATE t SET s = upper(s) WHERE id % 3 = 0;
"""

Sides = tuple[list[str], list[str]]


def record(wick: str, path: str, random_bytes: int) -> str:
    if not os.path.exists(path):
        subprocess.run([wick, "record", "-o", path, "sqlite3", ":memory:"], text=True, check=True,
                       input=WORK.format(random_bytes=random_bytes), capture_output=True)
    return path


def measure(wick: str, path: str) -> tuple[int, int]:
    """The samples of the whole run and of FUNCTION."""
    report = json.loads(subprocess.check_output([wick, "report", "--json", path],
                                                stderr=subprocess.DEVNULL))
    return report["samples"], sum(row["total"] for row in report["functions"]
                                  if row["name"] == FUNCTION)


def describe(wick: str, name: str, paths: list[str]) -> None:
    totals, parts = zip(*(measure(wick, path) for path in paths))
    print(f"{len(paths)} {name} runs: {min(totals)} to {max(totals)} ms, median "
          f"{statistics.median(totals):.0f} ms, {statistics.median(parts):.0f} ms of it in "
          f"{FUNCTION}", flush=True)


def trips(wick: str, sides: Sides, options: list[str]) -> bool:
    command = [wick, "diff", "--fail-above", "5", *options]
    command += [f"--before={path}" for path in sides[0]] + [f"--after={path}" for path in sides[1]]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode not in (0, 3):
        sys.exit(result.stderr)
    return result.returncode == 3


def pair_up(before: list[str], after: list[str], n_runs: int) -> list[Sides]:
    """Each block of consecutive runs against the block that follows it in time, as in a CI job that
    builds and runs one side and then the other, and against a block half the benchmark away, as
    with a stored baseline."""
    n = len(before)
    return [([before[(i + k) % n] for k in range(n_runs)],
             [after[(i + gap + k) % n] for k in range(n_runs)])
            for gap in (n_runs, n // 2) for i in range(n)]


def run(wick: str, folder: str) -> bool:
    first, second, doubled = [], [], []
    missed = False
    for i in range(N_ROUNDS):
        first.append(record(wick, f"{folder}/first-{i}", RANDOM_BYTES))
        second.append(record(wick, f"{folder}/second-{i}", RANDOM_BYTES))
        doubled.append(record(wick, f"{folder}/doubled-{i}", 2 * RANDOM_BYTES))
    describe(wick, "usual", first + second)
    describe(wick, "doubled", doubled)

    for n_runs, options in (1, []), (5, []), (1, ["--run-noise", "0"]):
        same, changed = pair_up(first, second, n_runs), pair_up(first, doubled, n_runs)
        n_false = sum(trips(wick, sides, options) for sides in same)
        n_found = sum(trips(wick, sides, options) for sides in changed)
        print(f"{n_runs} a side {' '.join(options):14} same work: {n_false} of {len(same)} trip; "
              f"doubled: {n_found} of {len(changed)} trip", flush=True)
        if not options:
            missed |= n_false > MAX_FALSE_ALARMS * len(same)
            missed |= n_found < MIN_DETECTIONS[n_runs] * len(changed)
    return missed


def main() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        return run(sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else folder)


sys.exit(main())
