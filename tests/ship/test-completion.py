"""Bash completion offers what --help lists, and the right kind of value after each option."""
import os
import pathlib
import re

from harness import SOURCE, VIEWER, WICK, assert_equal, main, read_help_list, read_help_options, run

SCRIPT = """
source /usr/share/bash-completion/bash_completion
source "$1"
COMP_LINE=$2 COMP_POINT=${#2} COMP_WORDS=("${@:3}") COMP_CWORD=$(($# - 3))
compopt() { :; }
_steer() { COMPREPLY=(left right); }
complete -F _steer steer
_wick "$3" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
printf '%s\n' "${COMPREPLY[@]}"
"""


def complete(line: str) -> set[str]:
    """What Tab offers at the end of the line, whose words are split as readline does."""
    words = re.findall(r"[=:]|[^=: ]+", line) + [""] * line.endswith(" ")
    environment = os.environ | {"PATH": f"{WICK.parent}:{VIEWER.parent}:/usr/bin:/bin"}
    return set(run("bash", "-c", SCRIPT, "bash", SOURCE / "data/completion/wick", line, *words,
                   env=environment).split())


def test_commands():
    assert_equal(complete("wick "), read_help_list("Commands", WICK))
    assert_equal(complete("wick re"), {"record", "report"})
    assert_equal(complete("wick --v"), {"--version"})


def test_options():
    lines = {f"wick {name} --": (WICK, name) for name in read_help_list("Commands", WICK)}
    for line, command in (lines | {"wick-viewer --": (VIEWER,)}).items():
        assert_equal({option.rstrip("=") for option in complete(line)},
                     {option for option in read_help_options(*command) if option.startswith("--")})


def test_values():
    os.mkdir("folder")
    pathlib.Path("file").touch()
    assert_equal(complete("wick export -f "), read_help_list("Formats", WICK, "export"))
    assert_equal(complete("wick export --format=p"), {"png", "pprof"})
    assert_equal(complete("wick report --sysroot f"), {"folder"})
    assert_equal(complete("wick report --tree f"), {"file", "folder"})
    assert_equal(complete("wick record -o f"), {"file", "folder"})
    assert_equal(complete("wick record --save-signal=US"), {"USR1", "USR2"})
    assert_equal(complete("wick report --focus "), set())


def test_measures():
    pathlib.Path("stacks").write_text("main;step 3\n")
    assert_equal(complete("wick report stacks --measure "), {"samples"})
    assert_equal(complete("wick diff --measure=w"), {"wall", "wait"})


def test_recorded_program():
    for options in ("", "-- ", "--wall ", "-F 100 ", "-o file -- ", "--output=file ", "--trigger frame:20ms ",
                    "--memory ", "--memory=4096 "):
        assert "bash" in complete(f"wick record {options}bas"), options
        assert_equal(complete(f"wick record {options}steer "), {"left", "right"})


main(globals())
