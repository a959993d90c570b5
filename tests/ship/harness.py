"""Runs a script's test_* functions, each in an empty folder of its own, and reports in TAP."""
import functools
import os
import pathlib
import re
import subprocess
import sys
import tempfile
import traceback

SOURCE = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("WICK_TEST_BUILD_ROOT", SOURCE / "_build"))
WICK = BUILD / "viewer/cli/wick"
VIEWER = BUILD / "viewer/ui/wick-viewer"
APP_ID = "app.wick.Wick"
FIXTURE = SOURCE / "tests/ship/profiles/0.1.0.cpuprofile"


def attempt(*command, **options) -> subprocess.CompletedProcess:
    """Runs a command that may fail."""
    return subprocess.run([str(word) for word in command], capture_output=True, encoding="utf-8",
                          errors="surrogateescape", check=False, **options)


def run(*command, **options) -> str:
    """Runs a command that must succeed, and returns what it printed."""
    result = attempt(*command, **options)
    assert result.returncode == 0, f"{result.args}: {result.returncode}\n{result.stdout}{result.stderr}"
    return result.stdout


def assert_equal(actual, expected) -> None:
    if isinstance(actual, set):
        assert actual == expected, f"extra: {actual - expected}, missing: {expected - actual}"
    assert actual == expected, f"{actual!r} is not {expected!r}"


@functools.cache
def build_locales() -> tempfile.TemporaryDirectory:
    folder = tempfile.TemporaryDirectory(prefix="wick-locales-")
    run("localedef", "-i", "de_DE", "-f", "UTF-8", f"{folder.name}/de_DE.UTF-8")
    return folder


def get_german_locale() -> dict[str, str]:
    """The variables that select it, whether or not this machine has it."""
    return {"LOCPATH": build_locales().name, "LC_ALL": "de_DE.UTF-8"}


def read_stacks(wick, *arguments, **options) -> dict[str, int]:
    """A profile's weight by folded stack."""
    lines = run(wick, "export", "-f", "folded", "-o", "-", *arguments, **options).splitlines()
    return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}


def read_help_list(heading: str, *command) -> set[str]:
    """The first word of each line under a heading of --help."""
    block = re.search(rf"^{heading}:\n((?:  .*\n)+)", run(*command, "--help"), re.M)[1]
    return {line.split()[0] for line in block.splitlines()}


def read_help_options(*command) -> set[str]:
    pairs = re.findall(r"^  (?:(-\w), )?(--[-\w]+)", run(*command, "--help"), re.M)
    return {option for pair in pairs for option in pair if option}


def main(names: dict) -> None:
    """Runs the tests among a script's globals: all, or those named on its command line."""
    tests = {name[5:].replace("_", "-"): test for name, test in names.items() if name.startswith("test_")}
    chosen = sys.argv[1:] or list(tests)
    n_failed = 0
    print(f"1..{len(chosen)}")
    for number, name in enumerate(chosen, 1):
        with tempfile.TemporaryDirectory(prefix="wick-test-") as folder:
            os.chdir(folder)
            try:
                tests[name]()
                print(f"ok {number} {name}", flush=True)
            except Exception:
                n_failed += 1
                print("# " + traceback.format_exc().rstrip().replace("\n", "\n# "))
                print(f"not ok {number} {name}", flush=True)
    sys.exit(n_failed > 0)
