"""The man pages are valid, and describe just the commands and options that --help lists."""
import re

from harness import SOURCE, VIEWER, WICK, assert_equal, main, read_help_list, read_help_options, run

PAGES = SOURCE / "data/man"


def read_sections(page: str) -> dict[str, str]:
    parts = re.split(r"^\.S[HS] (.*)\n", (PAGES / page).read_text().replace("\\-", "-"), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2]))


def find_options(section: str) -> set[str]:
    return set(re.findall(r"\\fB(-[-\w]+)", " ".join(re.findall(r"^\.TP\n(.*)", section, re.M))))


def test_valid():
    assert_equal(run("mandoc", "-T", "lint", "-W", "warning", *PAGES.iterdir()), "")


def test_commands():
    documented = {name.split()[1] for name in read_sections("wick.1") if name.startswith("wick ")}
    assert_equal(documented, read_help_list("Commands", WICK))


def test_options():
    sections = read_sections("wick.1")
    for command in read_help_list("Commands", WICK):
        own = sections[f"wick {command}"]
        shared = "".join(sections[name] for name in ("MEASURES", "FILTERS", "SYMBOLS") if name in own)
        assert_equal(find_options(own + shared) | {"-h", "--help"}, read_help_options(WICK, command))


def test_formats():
    described = re.search(r"--format.*\n((?:[^.].*\n)+)", read_sections("wick.1")["wick export"])[1]
    assert_equal(set(re.findall(r"\\fB(\w+)", described)), read_help_list("Formats", WICK, "export"))


def test_viewer_options():
    assert_equal(find_options(read_sections("wick-viewer.1")["OPTIONS"]), read_help_options(VIEWER))


main(globals())
