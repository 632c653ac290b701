"""How site filters are found, listed, compiled and reloaded, on either back end."""

import os
import re

import pytest

import png_file
from harness import BACKEND, Daemon
from images import noise
from site_files import EXAMPLES, filter_file, filter_states, listed, need_compiler

FILE = png_file.write(noise(40, 30))
COPY = filter_file("return window(0, 0);")
UNDECLARED = "// @radius 99\n" + COPY


def assert_loaded(daemon, name):
    reply = daemon.process(FILE, name)
    if BACKEND == "cuda":
        assert reply.status == 200, reply
    else:
        reply.assert_problem(501, "not_implemented", "only on a GPU")


def test_examples_are_listed_and_their_arguments_checked():
    with Daemon("--filters-dir", EXAMPLES) as daemon:
        assert filter_states(daemon) == {"kuwahara": {"loaded": True}, "vignette": {"loaded": True}}
        operations = listed(daemon)
        radius, border = operations["kuwahara"]["args"]
        assert (radius["type"], radius["default"], radius["maximum"]) == ("integer", 4, 16)
        assert border["name"] == "border"
        assert [item["name"] for item in operations["vignette"]["args"]] == ["amount", "start"]
        daemon.process(FILE, "op=vignette:2").assert_problem(
            400, "bad_pipeline", "vignette: amount must be a number from 0 to 1")
        daemon.process(FILE, "op=kuwahra").assert_problem(400, "bad_pipeline", "mean 'kuwahara'")
        assert_loaded(daemon, "op=Kuwahara:2")


def test_a_folder_as_people_leave_it(site):
    site.write("prismd.conf", "filters-dir = own\n")
    saved = b"\xef\xbb\xbf" + COPY.replace("\n", "\r\n").encode() + b"// caf\xe9"
    for name in [".#edit.cu", "._edit.cu", "#edit.cu#", "edit.cu~", "edit.cu.bak", "notes.txt"]:
        site.write(f"own/{name}", "not code")
    for name in ["Edit.CU", "edit.cu", "watermark.cu", "edit (copy).cu", "\udce9.cu"]:
        site.write(f"own/{name}", saved)
    site.write("own/wide.cu", COPY.encode("utf-16"))
    site.write("own/huge.cu", COPY + " " * 2 ** 20)
    (site.folder / "own/folder.cu").mkdir()
    causes = {"edit": "already", "watermark": "already", "wide": "UTF-8",
              "edit (copy)": "letters", "\ufffd": "letters", "huge": "1 MiB", "folder": "regular"}
    with site.daemon() as daemon:
        states = filter_states(daemon)
        assert states.pop("Edit") == {"loaded": True}
        assert states.keys() == causes.keys()
        for name, cause in causes.items():
            assert not states[name]["loaded"] and cause in states[name]["error"]
        assert_loaded(daemon, "op=edit")
        assert "watermark" in listed(daemon)


def test_a_filter_keeps_its_name_when_an_upgrade_brings_an_operation_of_that_name(site):
    site.write("prismd.conf", "filters-dir = own\n")
    site.write("own/canny.cu", COPY)
    with site.daemon() as daemon:
        assert filter_states(daemon) == {"canny": {"loaded": True}}
        assert "example" not in listed(daemon)["canny"]
        assert_loaded(daemon, "op=canny")


def test_a_broken_filter_takes_only_its_own_presets_down(site):
    site.write("prismd.conf", "[presets]\na = op=bad\nb = preset=a\nc = op=good\nd = op=flip\n")
    site.add_filters(bad=UNDECLARED, good=COPY)
    with site.daemon() as daemon:
        assert "bad.cu, line 3: " in daemon.log()
        assert "bad" not in listed(daemon)
        for query in ("op=bad:1", "preset=a", "preset=b"):
            daemon.process(FILE, query).assert_problem(501, "broken_filter", "bad.cu, line 3: ")
        assert_loaded(daemon, "preset=c")
        assert daemon.process(FILE, "preset=d").status == 200
    result = site.run("--check")
    assert result.returncode == 1
    assert "bad.cu, line 3: " in result.stderr and "bad: did not load" in result.stdout


@pytest.mark.once
def test_the_compiler_names_the_file_and_line(site):
    version = need_compiler()
    cases = {
        "typo": (filter_file("\n\nreturn windw(0, 0);").replace("\n", "\r\n"), 6, "windw"),
        "keyword": (filter_file("return {};", "number float 0 to 1: A keyword"), 3, ""),
        "nameless": (COPY.replace("filter", "fitler"), 5, "must define Pixel filter"),
        "unclosed": (filter_file("{ return {};"), 5, "close its braces"),
        "include": ("#include <vector>\n" + COPY, 1, "vector"),
    }
    if version >= 13:
        cases["silent"] = filter_file("if (window.x) return {};"), 5, "missing return"
    site.add_filters(**{name: text for name, (text, _, _) in cases.items()})
    with site.daemon() as daemon:
        states = filter_states(daemon)
        for name, (_, line, cause) in cases.items():
            assert re.search(f"filters.d/{name}.cu, line {line}: .*{cause}", states[name]["error"])
            assert states[name]["error"] in daemon.log()


@pytest.mark.once
def test_the_manuals_example_and_habits_from_elsewhere_compile(site):
    need_compiler()
    manual = (EXAMPLES.parents[1] / "docs/site-filters.md").read_text()
    site.add_filters(crisp=re.search("```cuda\n(.*?)```", manual, re.DOTALL)[1], habits="""
        #include <math.h>
        #include <stdint.h>
        // @summary Uses names that prismd has too
        // @radius 2
        struct Step { uint8_t size; };
        __constant__ float Kernel[] = {1, 2, 1};
        __device__ float clamp(float x) { return min(max(x, 0.0f), 1.0f); }
        static __device__ Pixel filter(const Window &w, const Arguments &) {
            Pixel p = max(abs(w(1, 1) - w()), min(w(), 2 * w(-1, 0))) * Kernel[w.x % 3];
            p /= clamp(abs(sin(M_PI * p.luma()))) + Step{1}.size;
            return -p + 1;
        } // no final newline \\""")
    with site.daemon() as daemon:
        assert filter_states(daemon) == {"crisp": {"loaded": True}, "habits": {"loaded": True}}


def test_reload_keeps_the_last_good_version_and_skips_unchanged_files(site):
    site.add_filters(edited=COPY, untouched=COPY)
    with site.daemon() as daemon:
        site.add_filters(edited=UNDECLARED)
        for _ in range(2):
            log = daemon.reload()
            assert "edited.cu, line 3" in log and "last good" in log and "untouched" not in log
            assert filter_states(daemon)["edited"].keys() == {"loaded", "error"}
            assert_loaded(daemon, "op=edited")
        site.add_filters(edited=COPY.replace("A test", "Mended"))
        (site.folder / "filters.d/untouched.cu").unlink()
        daemon.reload()
        assert filter_states(daemon) == {"edited": {"loaded": True}}
        assert listed(daemon)["edited"]["summary"] == "Mended"
        daemon.process(FILE, "op=untouched").assert_problem(400, "bad_pipeline", "unknown")


def test_without_a_compiler_the_daemon_starts_and_says_so(site):
    site.add_filters(copy=COPY)
    for version in ("11.2", "12", "13", "14"):
        site.write(f"lib/libnvrtc.so.{version}", "not a library")
    libraries = f"{site.folder / 'lib'}:{os.environ.get('LD_LIBRARY_PATH', '/lib')}"
    with site.daemon(variables={"LD_LIBRARY_PATH": libraries}) as daemon:
        assert re.search("copy.cu.*(need NVRTC|without CUDA)", daemon.log())
        assert filter_states(daemon)["copy"]["loaded"] == (BACKEND == "cpu")
        assert daemon.process(FILE, "op=blur:1").status == 200
