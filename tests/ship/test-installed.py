"""An installed Wick does its job with nothing in the environment, and other projects build on it.

This installs the existing build, unless WICK_TEST_PREFIX names an installed one.
"""
import functools
import os
import pathlib
import shutil
import subprocess
import tempfile
import time

from harness import APP_ID, BUILD, SOURCE, assert_equal, attempt, get_german_locale, main, read_stacks, run

BUSY = ["/bin/sh", "-c", "i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done"]
stage = tempfile.TemporaryDirectory(prefix="wick ü ")


@functools.cache
def get_prefix() -> pathlib.Path:
    if "WICK_TEST_PREFIX" in os.environ:
        return pathlib.Path(os.environ["WICK_TEST_PREFIX"])
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage.name)
    prefix = next(pathlib.Path(stage.name).glob("**/bin/wick")).parents[1]
    # Meson leaves this to the package manager when it installs to a staging folder.
    run("glib-compile-schemas", prefix / "share/glib-2.0/schemas")
    return prefix


def find_library(name: str) -> pathlib.Path:
    return next(path for pattern in ("lib*/", "lib/*/") for path in get_prefix().glob(pattern + name))


def test_files():
    for name in ("include/wick.h", "include/wick/sampler.h", "include/wick/profile-handler.h",
                 "include/wick/gperftools/profiler.h", "share/bash-completion/completions/wick-viewer",
                 f"share/applications/{APP_ID}.desktop", f"share/metainfo/{APP_ID}.metainfo.xml",
                 f"share/mime/packages/{APP_ID}.xml", f"share/icons/hicolor/scalable/apps/{APP_ID}.svg",
                 f"share/icons/hicolor/symbolic/apps/{APP_ID}-symbolic.svg"):
        assert (get_prefix() / name).is_file(), name
    assert os.access(find_library("wick/wick-collector"), os.X_OK)
    assert_equal(find_library("wick/libprofiler.so").resolve().name, "libprofiler.so.0")
    assert "gtk" not in run("ldd", get_prefix() / "bin/wick")


def test_records_with_its_own_runtime():
    wick = get_prefix() / "bin/wick"
    # Root preloads a copy of a runtime that other users cannot reach.
    for folder in (stage.name, "."):
        os.chmod(folder, 0o755)
    maps = run(wick, "record", "--", "/bin/cat", "/proc/self/maps", env={"HOME": os.getcwd()})
    assert str(find_library("libwick.so.0").resolve()) in maps
    run(wick, "record", "--", *BUSY, env={"HOME": os.getcwd()})
    assert any("__libc_start_main" in stack for stack in read_stacks(wick, env={}))
    assert "</svg>" in run(wick, "export", "-f", "svg", "-o", "-", env={})


def test_preloads_every_library():
    wick = get_prefix() / "bin/wick"
    for folder in (stage.name, "."):
        os.chmod(folder, 0o755)
    maps = run(wick, "record", "--wall", "--memory=1", "--jit", "--", "/bin/cat", "/proc/self/maps",
               env={"HOME": os.getcwd()})
    installed = {path.resolve() for path in find_library("wick").glob("libwick-*.so")}
    assert_equal({path.name for path in installed},
                 {f"libwick-{name}.so" for name in ("loops", "locks", "memory", "jit")})
    for path in installed:
        assert str(path) in maps, path
    assert sum(read_stacks(wick, "--measure", "allocated", env={}).values()) > 0


def test_records_from_outside():
    wick = get_prefix() / "bin/wick"
    run(wick, "record", "--outside", "--", *BUSY, env={"HOME": os.getcwd()})
    assert any("__libc_start_main" in stack for stack in read_stacks(wick, env={}))


def test_says_when_no_path_can_be_preloaded():
    home = pathlib.Path("my home").resolve()
    for path in (get_prefix() / "bin/wick", find_library("libwick.so.0")):
        copy = home / path.relative_to(get_prefix())
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    result = attempt(home / "bin/wick", "record", "--", "/bin/true", env={"HOME": str(home)})
    assert result.returncode != 0 and "Set XDG_CACHE_HOME" in result.stderr, result


def test_finds_its_translations():
    assert "Befehle:" in run(get_prefix() / "bin/wick", "--help", env=get_german_locale())


def test_opens_the_viewer():
    server = subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL, text=True)
    environment = {"DISPLAY": ":" + server.stdout.readline().strip(), "HOME": os.getcwd(),
                   "G_DEBUG": "fatal-criticals", "NO_AT_BRIDGE": "1", "GSETTINGS_BACKEND": "memory",
                   "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
    viewer = subprocess.Popen([get_prefix() / "bin/wick", "record", "--view", "-o", "shown.cpuprofile", *BUSY],
                              env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while attempt(shutil.which("xdotool"), "search", "--onlyvisible", "--name", "shown.cpuprofile",
                      env=environment).returncode != 0:
            assert viewer.poll() is None, "the viewer has ended"
            time.sleep(0.1)
    finally:
        server.terminate()
        server.wait()
        viewer.wait()


def check_consumer(source, *options, environment=None):
    run("meson", "setup", "build", source, *options, env=environment)
    run("meson", "compile", "-C", "build")
    run("build/calls", env={})
    run("build/only-links", env={"CPUPROFILE": "only-links.cpuprofile"})
    wick = get_prefix() / "bin/wick"
    assert any("main;consumer label" in stack for stack in read_stacks(wick, "calls.cpuprofile"))
    assert any(stack.endswith(";main") for stack in read_stacks(wick, "only-links.cpuprofile"))


def test_pkg_config():
    description = find_library("pkgconfig/wick.pc")
    if "WICK_TEST_PREFIX" not in os.environ:
        # A staged copy still names the configured prefix.
        os.symlink(get_prefix(), "prefix")
        text = description.read_text().split("\n", 1)[1]
        description = pathlib.Path("wick.pc").resolve()
        description.write_text(f"prefix={os.getcwd()}/prefix\n{text}")
    check_consumer(SOURCE / "tests/ship/consumer",
                   environment=os.environ | {"PKG_CONFIG_PATH": str(description.parent)})


def test_subproject():
    shutil.copytree(SOURCE / "tests/ship/consumer", "consumer")
    shutil.copytree(SOURCE / "runtime", "consumer/subprojects/wick/runtime")
    for name in ("meson.build", "meson_options.txt"):
        shutil.copy(SOURCE / name, "consumer/subprojects/wick")
    check_consumer("consumer", "--force-fallback-for=wick")


main(globals())
