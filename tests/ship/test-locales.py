"""What programs read is the same in every locale; what people read is translated."""
import functools
import os
import pathlib
import re
import subprocess

from harness import FIXTURE, WICK, assert_equal, get_german_locale, main, run


@functools.cache
def get_environment(language: str) -> dict[str, str]:
    """German numbers, with a decimal comma, and that language's messages."""
    environment = os.environ | get_german_locale() | {"LANGUAGE": language}
    assert_equal(run("/usr/bin/printf", "%.1f", "1", env=environment), "1,0")
    return environment


def check_unchanged(*arguments):
    def capture(environment) -> list[bytes]:
        return subprocess.check_output([WICK, *arguments, FIXTURE], env=environment).splitlines()

    expected = capture(os.environ | {"LC_ALL": "C"})
    assert expected, arguments
    for language in ("de", "es"):
        for line, expected_line in zip(capture(get_environment(language)), expected, strict=True):
            assert_equal((arguments, line), (arguments, expected_line))


def test_report_is_translated():
    for language, word in (("de", "Stichproben"), ("es", "muestras")):
        report = run(WICK, "report", FIXTURE, env=get_environment(language))
        assert word in report and re.search(r"\d,\d\s%", report), report


def test_plural_forms():
    for count, words in ((1, r"\b1 Stichprobe\b"), (2, r"\b2 Stichproben\b")):
        pathlib.Path("stacks").write_text(f"main {count}\n")
        assert re.search(words, run(WICK, "report", "stacks", env=get_environment("de")))


def test_exports():
    for name in ("folded", "svg", "firefox", "pprof"):
        check_unchanged("export", "-f", name, "-o", "-")
    check_unchanged("export", "-f", "svg", "-o", "-", "--from", "0.25", "--to", "0.75", "--only-my-code")


def test_json():
    check_unchanged("info", "--json")
    for options in ((), ("--tree",), ("--invert",), ("--markers",), ("--explain", "frame")):
        check_unchanged("report", "--json", *options)


def test_comparison():
    for options in (("--json",), ("--svg", "-")):
        check_unchanged("diff", "--before-range", "0:0.5", "--after-range", "0.5:1.5", *options)


main(globals())
