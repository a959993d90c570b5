#!/usr/bin/env python3
"""Times wick-viewer's start beside an empty window, its opening of a large profile beside a tenth
of it, and then its response to input.

Usage: viewer.py WICK_VIEWER FIRST_PAINT_MODULE EMPTY_WINDOW INTERACT GENERATE_PROFILE WICK EXAMPLE
"""
import os
import statistics
import subprocess
import sys
import tempfile
import time

viewer, module, empty, interact, generate, wick, example = map(os.path.abspath, sys.argv[1:])
misses = []


def time_to_paint(command, widget, env):
    """Returns seconds and peak megabytes."""
    began = time.monotonic()
    child = subprocess.Popen(command, env=dict(env, GTK_MODULES=module, WICK_BENCH_WIDGET=widget))
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, f'{command} ended with status {status}'
    return time.monotonic() - began, usage.ru_maxrss / 1024


def compare(runs, repeats, env):
    """Takes turns, so that all see the same load, and returns the medians of each."""
    rounds = [[time_to_paint(*run, env) for run in runs] for _ in range(repeats)]
    return [tuple(map(statistics.median, zip(*results))) for results in zip(*rounds)]


def report(what, value, unit, target):
    if value > target:
        misses.append(what)
    print(f'{what:52} {value:7.2f} {unit:2} target {target:<5g}',
          'ok' if value <= target else 'MISS', flush=True)


def measure(folder, env):
    small, tenth, large = (os.path.join(folder, name) for name in ('small', 'tenth', 'large'))
    subprocess.run([wick, 'record', '-o', small, example], check=True, capture_output=True)
    (bare, _), (controls, _), (shown, _), (graph, _) = compare(
        [([empty], 'GtkApplicationWindow'), ([empty, '--controls'], 'GtkApplicationWindow'),
         ([viewer, small], 'WickWindow'), ([viewer, small], 'WickFlameView')], 15, env)
    print(f'Empty window {bare * 1e3:.0f} ms; the example: window {shown * 1e3:.0f} ms, '
          f'flame graph {graph * 1e3:.0f} ms')
    print(f'Stock controls without data take {controls / bare:.2f} times the empty window')
    report('First paint, beside an empty window', shown / bare, 'x', 3.5)
    report('First flame graph, beside an empty window', graph / bare, 'x', 3.5)

    subprocess.run([generate, '--scale', '0.1', tenth], check=True)
    subprocess.run([generate, large], check=True)
    (tenth_s, tenth_mb), (large_s, large_mb) = compare(
        [([viewer, path], 'WickFlameView') for path in (tenth, large)], 3, env)
    report('Large profile, to the first flame graph', large_s, 's', 2)
    report('Its peak memory', large_mb / 1024, 'GB', 1)
    report('Time, beside a tenth of it', large_s / tenth_s, 'x', 12)
    report('Memory, beside a tenth of it', large_mb / tenth_mb, 'x', 12)
    if subprocess.run([interact, large]).returncode != 0:
        misses.append('Response to input')
    if subprocess.run([interact, '--processes']).returncode != 0:
        misses.append('Response to input with 10,001 processes')


with tempfile.TemporaryDirectory() as home, subprocess.Popen(
        ['Xvfb', '-displayfd', '1', '-screen', '0', '1600x1000x24', '-nolisten', 'tcp', '-noreset'],
        stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
    try:
        measure(home, {'DISPLAY': ':' + server.stdout.readline().strip(), 'HOME': home,
                       'GSETTINGS_BACKEND': 'memory', 'DBUS_SESSION_BUS_ADDRESS': 'disabled:',
                       'NO_AT_BRIDGE': '1', 'LC_ALL': 'C.UTF-8'})
    finally:
        server.terminate()
sys.exit('Missed: ' + '; '.join(misses) if misses else 0)
