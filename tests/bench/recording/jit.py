#!/usr/bin/env python3
"""Measures what `wick record --jit` costs node and Java, and how many stacks it names and keeps whole.

Usage: jit.py WICK
"""
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile

ROUNDS = 7
SPLIT = os.path.join(os.path.dirname(os.path.abspath(__file__)), '../../runtime/workloads/Split.java')
PROGRAMS = {
    'node loads its built-in modules': [
        'node', '--no-warnings', '-e',
        'for (const name of require("module").builtinModules) require(name)'],
    'javac compiles one file': ['javac', '-d', '.', SPLIT],
}


def measure_cpu(command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def find_share(folded, pattern):
    rows = [line.rsplit(' ', 1) for line in folded.splitlines()]
    return sum(int(n) for stack, n in rows if re.search(pattern, stack)) / sum(int(n) for _, n in rows)


def main():
    wick = os.path.abspath(sys.argv[1])
    record = [wick, 'record', '--no-symbols']
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, command in PROGRAMS.items():
            rounds = [[measure_cpu(prefix + command) for prefix in ([], record, record + ['--jit'])]
                      for _ in range(ROUNDS)]
            folded = subprocess.run([wick, 'export', '-f', 'folded'], check=True, text=True,
                                    capture_output=True).stdout
            print(f'{name}: bare {statistics.median(row[0] for row in rounds):.2f} s of CPU time, '
                  f'with --jit {statistics.median(row[2] - row[1] for row in rounds):.3f} s more than without, '
                  f'ratio {statistics.median(row[2] / row[1] for row in rounds):.2f}; '
                  f'cut stacks {find_share(folded, "truncated"):.1%}, '
                  f'with a bare address or several names {find_share(folded, "(^|;)0x| or "):.1%}')


main()
