#!/usr/bin/env python3
"""Usage: large-profile.py GENERATE ANALYZE WICK

Opens and filters a profile of ten million samples, and sets `wick report` beside Go's pprof on a
plain cpuprofile. Times are on the wall, so the machine should be idle. Fails if a target is
missed.
"""
import os
import subprocess
import sys
import tempfile
import time

generate, analyze, wick = sys.argv[1:]
misses = []
# How the names of the steps that build a new call tree begin.
TRANSFORMS = ("focus", "merge", "collapse", "drop", "only my code", "invert")


def measure(*command):
    """The least seconds of three runs, and that run's peak memory in MB."""
    runs = []
    for _ in range(3):
        start = time.monotonic()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"{command} failed")
        runs.append((time.monotonic() - start, usage.ru_maxrss / 1024))
    return min(runs)


def judge(name, value, unit, target):
    print(f"{name:34}{value:8.2f} {unit:3} target {target:g}{'  MISS' if value > target else ''}")
    if value > target:
        misses.append(name)


with tempfile.TemporaryDirectory() as folder:
    large, tenth, plain = (os.path.join(folder, name) for name in ("large", "tenth", "plain"))
    for arguments in ([large], ["--scale", "0.1", tenth], ["--plain", plain]):
        subprocess.run([generate, *arguments], check=True)

    seconds, megabytes = measure(analyze, "--open", large)
    tenth_seconds, tenth_megabytes = measure(analyze, "--open", tenth)
    judge("open", seconds, "s", 2)
    judge("memory", megabytes, "MB", 1000)
    judge("open, against a tenth the size", seconds / tenth_seconds, "x", 12)
    judge("memory, against a tenth the size", megabytes / tenth_megabytes, "x", 12)
    for line in subprocess.check_output([analyze, large], text=True).splitlines()[1:]:
        name, milliseconds, _ = line.split("\t")
        judge(name, float(milliseconds), "ms", 150 if name.startswith(TRANSFORMS) else 100)

    ours = measure(wick, "report", plain)
    theirs = measure("go", "tool", "pprof", "-top", "-symbolize=none", plain)
    print("wick report: %.2f s, %.0f MB; pprof: %.2f s, %.0f MB" % (*ours, *theirs))
    judge("report time, against pprof", ours[0] / theirs[0], "x", 1 / 5)
    judge("report memory, against pprof", ours[1] / theirs[1], "x", 0.5)

sys.exit("Missed: " + ", ".join(misses) if misses else 0)
