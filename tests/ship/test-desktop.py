"""The desktop file, AppStream data, MIME type, schema and icons, each through its validator."""
import json
import os
import pathlib
import shutil
import struct
import xml.etree.ElementTree as xml

from harness import APP_ID, BUILD, FIXTURE, SOURCE, WICK, assert_equal, main, run

MIME_TYPE = "application/x-gperftools-cpuprofile"
DESKTOP = BUILD / f"data/{APP_ID}.desktop"
METAINFO = BUILD / f"data/{APP_ID}.metainfo.xml"


def test_desktop_file():
    assert_equal(run("desktop-file-validate", DESKTOP), "")
    lines = DESKTOP.read_text().splitlines()
    types = [node.get("type") for node in xml.parse(BUILD / f"data/{APP_ID}.xml").getroot()]
    assert MIME_TYPE in types and f"MimeType={';'.join(types)};" in lines
    assert f"Icon={APP_ID}" in lines


def test_appstream():
    run("appstreamcli", "validate", "--no-net", METAINFO)
    assert_equal(xml.parse(METAINFO).findtext("launchable"), DESKTOP.name)


def test_one_version_everywhere():
    version = run(WICK, "--version").split()[1]
    assert_equal(xml.parse(METAINFO).find("releases/release").get("version"), version)
    assert_equal((SOURCE / "debian/changelog").read_text().split()[1], f"({version})")


def test_schema():
    run("glib-compile-schemas", "--strict", "--dry-run", SOURCE / "data")


def test_icons():
    for name, size in ((APP_ID, "128"), (APP_ID + "-symbolic", "16")):
        icon = SOURCE / f"data/icons/{name}.svg"
        assert_equal(xml.parse(icon).getroot().get("viewBox"), f"0 0 {size} {size}")
        run("gdk-pixbuf-thumbnailer", "-s", size, icon, "icon.png")
        assert_equal(struct.unpack(">2I", pathlib.Path("icon.png").read_bytes()[16:24]), (int(size),) * 2)


def test_mime_type_goes_by_content():
    os.makedirs("mime/packages")
    shutil.copy(BUILD / f"data/{APP_ID}.xml", "mime/packages")
    run("update-mime-database", "mime")
    environment = os.environ | {"XDG_DATA_HOME": os.getcwd(), "XDG_DATA_DIRS": "/usr/share"}

    def is_ours(name: str, content: bytes, mime_type: str = MIME_TYPE) -> bool:
        pathlib.Path(name).write_bytes(content)
        return mime_type in run("gio", "info", "-a", "standard::content-type", name, env=environment)

    assert is_ours("wick.cpuprofile", FIXTURE.read_bytes())
    assert is_ours("no-extension", FIXTURE.read_bytes())
    for slots in ("<8Q", ">8Q", "<8I", ">8I"):
        assert is_ours("gperftools.prof", struct.pack(slots, 0, 3, 0, 10000, 0, 0, 1, 0)), slots
    assert not is_ours("chrome.cpuprofile", json.dumps({"nodes": [], "samples": []}).encode())
    assert not is_ours("zeros.cpuprofile", bytes(64))
    assert is_ours("node.cpuprofile", b'{"nodes":[{"id":1,"callFrame":{}}]}', "application/x-v8-cpuprofile")
    assert is_ours("a.speedscope.json", b"{}", "application/x-speedscope+json")
    assert is_ours("jeprof.1.0.f.heap", b"heap_v2/524288\n", "text/x-heap-profile")
    assert is_ours("perf.data", b"PERFILE2" + bytes(96), "application/x-perf-data")


main(globals())
