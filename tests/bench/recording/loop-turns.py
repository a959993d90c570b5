#!/usr/bin/env python3
"""Usage: loop-turns.py WICK

Measures what marking the turns of its event loop costs a redis server that has one turn for each
request, and how fast its profile grows. docs/performance.md has the method.
"""
import contextlib
import glob
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

WICK = os.path.abspath(sys.argv[1])
ROUNDS, REQUESTS = 60, 3000
MAX_RATIO = 1.03
# A span for each turn would take about 20.
MAX_BYTES_PER_TURN = 4
RECORDERS = {
    "bare": [],
    "without": [WICK, "record", "--no-symbols", "--no-loop-turns", "-o", "without"],
    "with": [WICK, "record", "--no-symbols", "-o", "with"],
}


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def serve(recorder: list[str]) -> Iterator[tuple[int, int]]:
    """Yields the pid of the command and the server's port."""
    port = find_free_port()
    command = recorder + ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None and subprocess.run(["redis-cli", "-p", str(port), "ping"],
                                                            capture_output=True).returncode != 0:
                time.sleep(0.05)
            yield process.pid, port
        finally:
            process.terminate()


def read_cpu_ns(pid: int) -> int:
    """Of the process and its children, so with the collector."""
    children = open(f"/proc/{pid}/task/{pid}/children").read().split()
    return sum(int(open(path).read().split()[0])
               for each in [pid, *children] for path in glob.glob(f"/proc/{each}/task/*/schedstat"))


def load(port: int) -> None:
    subprocess.run(["redis-benchmark", "-h", "127.0.0.1", "-p", str(port), "-c", "1", "-t", "get", "-q",
                    "-n", str(REQUESTS)], check=True, capture_output=True)


def main() -> bool:
    used_ns: dict[str, list[int]] = {name: [] for name in RECORDERS}
    # The server and the client each get a processor, as they would on two machines.
    server_cpu, client_cpu = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, [server_cpu])
    with contextlib.ExitStack() as stack:
        servers = {name: stack.enter_context(serve(recorder)) for name, recorder in RECORDERS.items()}
        os.sched_setaffinity(0, [client_cpu])
        for _ in range(ROUNDS):
            for name, (pid, port) in servers.items():
                before_ns = read_cpu_ns(pid)
                load(port)
                # The collector reads the last events at its next flush.
                time.sleep(0.1)
                used_ns[name].append(read_cpu_ns(pid) - before_ns)

    report = subprocess.run([WICK, "report", "--markers", "--json", "with"], check=True, capture_output=True)
    n_turns = json.loads(report.stdout)["markers"][0]["count"]
    turn_ns = statistics.median(used_ns["bare"]) / REQUESTS
    added_ns = statistics.median(a - b for a, b in zip(used_ns["with"], used_ns["without"])) / REQUESTS
    all_ns = statistics.median(a - b for a, b in zip(used_ns["with"], used_ns["bare"])) / REQUESTS
    ratio = 1 + added_ns / 10_000
    added_bytes = (os.path.getsize("with") - os.path.getsize("without")) / n_turns
    print(f"{n_turns} turns for {ROUNDS * REQUESTS} requests; a bare server takes {turn_ns:.0f} ns for each")
    print(f"marking adds {added_ns:.0f} ns a turn, and the whole recording {all_ns:.0f} ns")
    print(f"at this server's rate: {1 + added_ns / turn_ns:.3f} times the CPU")
    print(f"at 100,000 turns a second: {ratio:.3f} times the CPU (at most {MAX_RATIO})")
    print(f"file: {added_bytes:.2f} bytes a turn (at most {MAX_BYTES_PER_TURN})")
    return ratio > MAX_RATIO or added_bytes > MAX_BYTES_PER_TURN or n_turns < ROUNDS * REQUESTS


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    sys.exit(main())
