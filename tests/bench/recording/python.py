#!/usr/bin/env python3
"""Usage: python.py PROGRAM WICK [PYTHON]

Measures all CPU time that recording a Python program at 1 kHz takes, as a ratio to a bare run.
py-spy is measured too if it is in PATH. docs/performance.md has the method.
"""
import ctypes
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile

ROUNDS = 2
LIMIT = 1.1
PR_SET_CHILD_SUBREAPER = 36
PROGRAMS = {
    "json": """
import json, re
for _ in range(450 // SHORTENING):
    text = json.dumps([{'n': n, 's': str(n)} for n in range(20000)])
    re.findall(r'\\d+', text), json.loads(text)
""",
    "ast": """
import argparse, ast, inspect
tree = ast.parse(inspect.getsource(argparse))
for _ in range(700 // SHORTENING):
    ast.unparse(tree)
""",
}
PIN = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
PYTHON = sys.argv[3] if len(sys.argv) > 3 else "/usr/bin/python3"
# When py-spy falls behind, it keeps the program stopped nearly all the time. So it gets less work.
PY_SPY_SHORTENING = 20
WICK = [os.path.abspath(sys.argv[2]), "record", "-F", "1000", "-o", "profile"]
PY_SPY = ["py-spy", "record", "--native", "-r", "1000", "-f", "raw", "-o", "profile", "--"]


def measure_cpu(recorder: list[str], shortening: int = 1) -> float:
    """The seconds of all processes, also of those that the recorder does not wait for."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    script = f"{PIN}; SHORTENING = {shortening}{PROGRAMS[sys.argv[1]]}open('finished', 'w').close()"
    seconds = 0.0
    with tempfile.TemporaryDirectory() as folder:
        with subprocess.Popen(recorder + [PYTHON, "-c", script], cwd=folder, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL):
            try:
                while True:
                    usage = os.wait4(-1, 0)[2]
                    seconds += usage.ru_utime + usage.ru_stime
            except ChildProcessError:
                pass
        for name in ["finished"] + ["profile"] * bool(recorder):
            os.stat(os.path.join(folder, name))
    return seconds


def compare() -> float:
    """Both programs take turns on one processor, so that both meet the same state of the host."""
    with multiprocessing.get_context("fork").Pool(2) as pool:
        bare, recorded = pool.map(measure_cpu, [[], WICK], chunksize=1)
    print(f"  {recorded:.2f} s beside {bare:.2f} s", flush=True)
    return recorded / bare


ratio = statistics.mean(compare() for _ in range(ROUNDS))
print(f"Wick: {ratio:.3f} times a bare run (at most {LIMIT}{'; MISSED' if ratio > LIMIT else ''})", flush=True)
# py-spy samples by elapsed time, so a shared processor would double its work.
if shutil.which("py-spy"):
    print(f"py-spy: {measure_cpu(PY_SPY, PY_SPY_SHORTENING) / measure_cpu([], PY_SPY_SHORTENING):.3f} times")
else:
    print("py-spy is not in PATH.")
sys.exit(ratio > LIMIT)
