"""build-aux/check-includes finds circles of includes, and nothing else."""
import pathlib
import sys

from harness import SOURCE, assert_equal, attempt, main


def check(includes: dict[str, str]) -> tuple[int, list[str]]:
    """Writes each file with the headers that it includes. Returns the check's status and lines."""
    for name, headers in includes.items():
        path = pathlib.Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f'#include "{header}"\n' for header in headers.split()))
    result = attempt(sys.executable, SOURCE / "build-aux/check-includes", ".")
    assert_equal(result.stderr, "")
    return result.returncode, result.stdout.splitlines()


def test_accepts_includes_that_run_one_way():
    assert_equal(check({"viewer/ui/a.c": "a.h core/b.h core/c.h glib.h", "viewer/ui/a.h": "core/c.h",
                        "viewer/core/b.h": "core/c.h", "viewer/core/c.h": ""}), (0, []))


def test_finds_a_circle_of_modules():
    assert_equal(check({"viewer/a.c": "a.h b.h", "viewer/a.h": "", "viewer/b.h": "c.h",
                        "viewer/c.c": "a.h", "viewer/c.h": ""}),
                 (1, ["These modules include each other in a circle:",
                      "  viewer/a.c:2 includes viewer/b.h",
                      "  viewer/b.h:1 includes viewer/c.h",
                      "  viewer/c.c:1 includes viewer/a.h"]))


def test_finds_a_circle_of_folders():
    assert_equal(check({"runtime/api/a.c": "signal/b.h", "runtime/signal/b.h": "",
                        "runtime/signal/c.c": "api/d.h", "runtime/api/d.h": ""}),
                 (1, ["These folders include each other in a circle:",
                      "  runtime/api/a.c:1 includes runtime/signal/b.h",
                      "  runtime/signal/c.c:1 includes runtime/api/d.h"]))


main(globals())
