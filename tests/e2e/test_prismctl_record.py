"""prismctl knows what it made: it does what is new, changed or missing, and loses nothing."""

import json
import os
import random
import shutil
import stat
import threading

import pytest

from harness import PATIENCE_SECONDS, Daemon
from prismctl_rig import (RECORD, contents, fill, needs_client, pack, picture, prismctl, relay,
                          reported, start, statuses, unpack)
from site_files import SiteFiles

pytestmark = needs_client
PROCESS = ["process", "in", "out"]


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(tmp_path / "in", {"a.png": picture(0), "d/b.png": picture(1)})
    return tmp_path


def expected(daemon, folder, query=""):
    return {name: daemon.process(image, query).content()
            for name, image in contents(folder).items()}


def test_other_options_an_edit_or_another_input_make_a_result_again(daemon, root):
    prismctl(daemon, *PROCESS, "--op=resize:6")
    assert "2 done" in prismctl(daemon, *PROCESS, "--op=resize:4")[1]
    assert contents(root / "out") == expected(daemon, root / "in", "op=resize:4")
    assert "2 skipped" in prismctl(daemon, *PROCESS, '--pipeline={"ops": ["RESIZE:4"]}')[1]
    fill(root / "in", {"a.png": picture(2)})
    assert statuses(daemon, *PROCESS, "--op=resize:4") == {"in/a.png": "done",
                                                           "in/d/b.png": "skipped"}
    assert contents(root / "out") == expected(daemon, root / "in", "op=resize:4")
    fill(root / "other", {"a.png": picture(3), "d/b.png": picture(4)})
    prismctl(daemon, "process", "other", "out", "--op=resize:4")
    assert contents(root / "out") == expected(daemon, root / "other", "op=resize:4")


def test_a_swap_of_files_with_one_size_and_time_is_noticed(daemon, root):
    for seed, name in enumerate(["a.png", "d/b.png"]):
        fill(root / "in", {name: picture(seed).ljust(999, b"\0")})
        os.utime(f"in/{name}", (9, 9))
    prismctl(daemon, *PROCESS)
    for old, new in [("in/a.png", "c"), ("in/d/b.png", "in/a.png"), ("c", "in/d/b.png")]:
        os.rename(old, new)
    prismctl(daemon, *PROCESS)
    assert contents(root / "out") == expected(daemon, root / "in")


def test_a_changed_preset_makes_results_again_also_if_it_changes_during_a_run(root):
    site = SiteFiles(root)

    def set_preset(text):
        site.write("prismd.conf", f"[presets]\nmine = {text}\n")

    def change_midway(request, number):
        if number == 2:
            set_preset("op=blur:2")
            daemon.reload()
        request.pass_on()

    set_preset("op=invert")
    with site.daemon() as daemon:
        with relay(daemon, change_midway) as server:
            assert "may be mixed" in prismctl(server, *PROCESS, "--preset=mine", status=1)[1]
        for text in ["op=invert", "op=blur:1"]:
            set_preset(text)
            daemon.reload()
            prismctl(daemon, *PROCESS, "--preset=mine")
            assert contents(root / "out") == expected(daemon, root / "in", text)


def test_a_file_that_is_saved_in_the_output_during_a_run_is_kept(daemon, root):
    def save_first(request, _):
        fill(root / "out", {"a.png": b"mine"})
        request.pass_on()

    with relay(daemon, save_first) as server:
        assert "out/a.png: File exists" in prismctl(server, *PROCESS, "--exclude=d", status=1)[1]
    prismctl(daemon, *PROCESS, "--exclude=d", status=1)
    assert contents(root / "out") == {"a.png": b"mine"}
    prismctl(daemon, *PROCESS, "--overwrite")
    assert contents(root / "out") == expected(daemon, root / "in")


def test_an_input_that_takes_a_results_name_gets_its_own_picture(daemon, root):
    prismctl(daemon, *PROCESS, "--format=jpeg", "--exclude=d")
    fill(root / "in", {"a.jpg": daemon.process(picture(5), "format=jpeg").content()})
    prismctl(daemon, *PROCESS, "--format=jpeg", "--exclude=d")
    made = expected(daemon, root / "in", "format=jpeg")
    assert contents(root / "out") == {"a.jpg": made["a.jpg"], "a.png.jpg": made["a.png"]}


def test_outdated_results_go_but_edited_ones_and_those_of_gone_inputs_stay(daemon, root):
    fill(root / "in", {"c.png": picture(2)})
    prismctl(daemon, *PROCESS)
    os.remove("in/c.png")
    fill(root / "out", {"d/b.png": b"retouched"})
    assert "a.png would be removed" in reported(daemon, *PROCESS, "--format=jpeg",
                                                "--dry-run")["in/a.png"]["reason"]
    lines = reported(daemon, *PROCESS, "--format=jpeg")
    assert lines["in/a.png"] == {"status": "done", "results": ["out/a.jpg"],
                                 "removed": ["out/a.png"]}
    assert lines[f"{root}/in/c.png"] == {"status": "orphaned", "reason": "the input is gone",
                                         "results": ["out/c.png"]}
    assert set(contents(root / "out")) == {"a.jpg", "c.png", "d/b.jpg", "d/b.png"}


def listed(daemon, names, *words, **options):
    return prismctl(daemon, "process", "--list", "-", *words, given="\n".join(names).encode(),
                    **options)[1]


def test_a_partial_list_names_results_as_a_tree_run_does(daemon, root):
    names = list(fill(root, {"in/a.tif": picture(2), "in/h.png": picture(3),
                             "in/h.jpg/x.png": picture(4)})) + ["in/a.png", "in/d/b.png"]
    prismctl(daemon, "process", "in", "tree/in", "--format=jpeg")
    for outcome in ["1 done", "1 skipped"]:
        for name in names:
            assert outcome in listed(daemon, [name], "out", "--format=jpeg")
        assert contents(root / "out") == contents(root / "tree")
        assert "5 skipped" in listed(daemon, names, "out", "--format=jpeg")


def test_urls_that_are_listed_apart_keep_their_own_results(root):
    fill(root / "in", {"a.tif": picture(2)})
    with Daemon("--source-root", root / "in") as daemon:
        for name in ["a.png", "a.tif", "a.png", "a.tif"]:
            listed(daemon, [f"local:///{name}"], "out", "--format=jpeg")
        made = expected(daemon, root / "in", "format=jpeg")
    assert contents(root / "out") == {"a.png.jpg": made["a.png"], "a.tif.jpg": made["a.tif"]}


def test_a_url_that_is_not_listed_again_is_not_called_gone(root):
    fill(root / "in", {"b.png": picture(2)})
    with Daemon("--source-root", root / "in") as daemon:
        listed(daemon, ["local:///a.png"], "out")
        lines = reported(daemon, "process", "--list", "-", "out", given=b"local:///b.png")
    assert lines["local:///a.png"]["reason"] == "the URL is not in this run"


def test_the_result_of_an_input_that_is_left_out_is_not_replaced(daemon, root):
    prismctl(daemon, *PROCESS, "--format=jpeg")
    before = contents(root / "out")
    fill(root / "in", {"a.jpg": picture(5)})
    for flags in [["--dry-run"], []]:
        assert f"out/a.jpg is the result of {root}/in/a.png" in prismctl(
            daemon, *PROCESS, "--format=jpeg", "--exclude=a.png", *flags, status=1)[1]
    assert contents(root / "out") == before


@pytest.mark.parametrize("is_gone", [False, True])
def test_a_second_input_folder_removes_no_result_of_the_first(daemon, root, is_gone):
    prismctl(daemon, *PROCESS, "--format=jpeg")
    first = contents(root / "out")
    if is_gone:
        shutil.rmtree("in")
    fill(root / "card", {"a.png": picture(2)})
    prismctl(daemon, "process", "card", "out")
    assert contents(root / "out") == first | expected(daemon, root / "card")


def test_the_last_trace_of_an_input_is_replaced_only_if_the_input_was_moved(daemon, root):
    prismctl(daemon, *PROCESS)
    os.rename("in", "moved")
    prismctl(daemon, "process", "moved", "out")
    before = contents(root / "out")
    shutil.rmtree("moved")
    fill(root / "card", {"a.png": picture(2)})
    assert "is the result of" in prismctl(daemon, "process", "card", "out", status=1)[1]
    assert contents(root / "out") == before
    prismctl(daemon, "process", "card", "out", "--overwrite")
    assert contents(root / "out") == before | expected(daemon, root / "card")


@pytest.mark.parametrize("order", [1, -1])
def test_a_result_that_a_nested_run_replaced_is_not_finished(daemon, root, order):
    first, second = [["process", f"in{part}", f"out{part}", "--format=npy"]
                     for part in ["", "/d"][::order]]
    prismctl(daemon, *first)
    wanted = contents(root / "out")
    prismctl(daemon, *second, "--op=blur:3", "--overwrite")
    assert "has changed since" in prismctl(daemon, *first, status=1)[1]
    prismctl(daemon, *first, "--overwrite")
    assert contents(root / "out").items() >= wanted.items()


@pytest.mark.parametrize("copy", [shutil.copy, shutil.copy2])
def test_a_copied_output_is_finished_and_is_read_only_once(daemon, root, copy):
    fill(root / "in", {"a.xmp": bytes(200_000)})
    prismctl(daemon, *PROCESS, "--copy=*.xmp")
    shutil.copytree("out", "copy", copy_function=copy)
    records = [(root / "copy" / RECORD).read_bytes()]
    for _ in range(2):
        assert "3 skipped" in prismctl(daemon, "process", "in", "copy", "--copy=*.xmp")[1]
        records.append((root / "copy" / RECORD).read_bytes())
    assert records[0] != records[1] == records[2]


def test_an_input_that_now_fails_keeps_its_result_and_fails_each_time(daemon, root):
    prismctl(daemon, *PROCESS)
    before = contents(root / "out")
    fill(root / "in", {"a.png": b"spoilt"})
    for _ in range(2):
        assert "its earlier result is kept" in prismctl(daemon, *PROCESS, status=1)[1]
    assert contents(root / "out") == before


@pytest.mark.parametrize("has_record, cause", [(False, "no record"), (True, "has changed since")])
def test_a_file_that_prismctl_did_not_make_is_replaced_only_with_overwrite(daemon, root, has_record,
                                                                           cause):
    if has_record:
        prismctl(daemon, *PROCESS)
    fill(root / "out", {"a.png": b"mine"})
    for flags in [["--dry-run"], [], []]:
        _, messages = prismctl(daemon, *PROCESS, *flags, status=1)
        assert cause in messages and "--overwrite" in messages
        assert contents(root / "out")["a.png"] == b"mine"
    prismctl(daemon, *PROCESS, "--overwrite")
    assert contents(root / "out") == expected(daemon, root / "in")


def test_an_original_inside_the_input_is_never_replaced(daemon, root):
    originals = fill(root / "in/2019", {"a.png": picture(7), "a.xmp": b"theirs"})
    fill(root / "in", {"a.xmp": b"ours"})
    for _ in range(2):
        lines = reported(daemon, "process", "in", "in/2019", "--overwrite", "--copy=*", status=1)
        assert all("never replaced" in lines[f"in/{name}"]["reason"] for name in originals)
        assert lines["in/d/b.png"]["status"] == "done"
        assert contents(root / "in/2019").items() > originals.items()


def test_earlier_results_are_not_inputs_unless_they_are_named(daemon, root):
    prismctl(daemon, "process", "in", "in/small")
    fill(root / "in/small", {"own.png": picture(2)})
    lines = reported(daemon, "process", "in", "in/large")
    assert lines["in/small/d/b.png"]["reason"] == "it is an earlier result"
    assert set(contents(root / "in/large")) == {"a.png", "d/b.png", "small/own.png"}
    assert "3 done" in prismctl(daemon, "process", "in/small", "out")[1]


def test_permissions_and_times_carry_over(daemon, root):
    fill(root / "in", {"p/q/c.tar": pack({"0.png": picture(0)}), "a.xmp": b""})
    modes = {"a.png": 0o600, "d/b.png": 0o664, "p/q/c.tar": 0o440, "a.xmp": 0o640}
    for index, (name, mode) in enumerate(modes.items()):
        os.chmod(f"in/{name}", mode)
        os.utime(f"in/{name}", ns=(0, 10**18 + index * 10**9))
    os.chmod("in/p", 0o700)
    prismctl(daemon, *PROCESS, "--copy=*.xmp", umask=0o022)
    for name, mode in modes.items():
        made = os.stat(f"out/{name}")
        assert (stat.S_IMODE(made.st_mode), made.st_mtime) == (mode, os.stat(f"in/{name}").st_mtime)
    assert stat.S_IMODE(os.stat("out/p").st_mode) == 0o700


def test_a_record_that_is_cut_anywhere_never_vouches_for_a_wrong_result(daemon, root):
    """What a kill leaves: an entry's results are absent until its line is whole."""
    prismctl(daemon, *PROCESS)
    record = root / "out" / RECORD
    text = record.read_bytes()
    wanted = contents(root / "out")
    ends = [index + 1 for index, byte in enumerate(text) if byte == ord("\n")]
    for cut in [0, *(end - short for end in ends for short in (9, 1, 0))]:
        record.write_bytes(text[:cut])
        whole = text[:cut].rpartition(b"\n")[0]
        for name in wanted:
            if f'"results":[{{"name":"{name}"'.encode() not in whole:
                (root / "out" / name).unlink()
        assert prismctl(daemon, *PROCESS, "--quiet")[1] == ""
        assert contents(root / "out") == wanted
        assert "2 skipped" in prismctl(daemon, *PROCESS)[1]
        assert [json.loads(line) for line in record.read_bytes().splitlines()][0]["version"] == 1


def test_the_record_stays_small_and_says_when_it_is_damaged_or_too_new(daemon, root):
    fill(root / "in", {os.fsdecode(b'\xff "%41\n\\.png'): picture(2)})
    record = root / "out" / RECORD
    for width in range(2, 14):
        prismctl(daemon, *PROCESS, f"--op=resize:{width}")
    assert len(record.read_text().splitlines()) < 36
    record.write_text(record.read_text() + "words\n")
    _, messages = prismctl(daemon, *PROCESS, "--op=resize:13")
    assert "is damaged" in messages and "3 skipped" in messages
    assert '"resolved":{"ops":[{"op":"resize","width":13}]}' in record.read_text()
    record.write_text(newer := record.read_text().replace('"version":1', '"version":2'))
    assert "version 2" in prismctl(daemon, *PROCESS, "--overwrite", status=1)[1]
    assert record.read_text() == newer


OPTIONS = [[], ["--op=invert"], ["--format=jpeg"], ["--format=npy"], ["--format=npy", "--op=flip"],
           ["--format=jpeg", "--metadata=keep"],
           ["--pipeline", json.dumps({"renditions": {"s": "format=jpeg", "l": {}}})]]


def snapshot(folder):
    """A shard's manifest has the time of its making, so shards are compared by their members."""
    return {name: (unpack(content) if name.endswith(".tar") else content,
                   (folder / name).stat().st_mode, (folder / name).stat().st_mtime_ns)
            for name, content in contents(folder).items()}


def change_inputs(daemon, folder, dice):
    def any_name(extension):
        stem = dice.choice(["a", "b", "a.png"])
        return folder / dice.choice(["", "d", "d/e"]) / (stem + extension)

    path = any_name(dice.choice([".png", ".png", ".jpg", ".jpg", ".xmp", ".tar"]))
    path.parent.mkdir(parents=True, exist_ok=True)
    action = dice.choice(["write", "write", "rename", "remove", "chmod"])
    if action == "write" or not path.exists():
        image = picture(dice.randrange(1000))
        if path.suffix == ".jpg":
            image = daemon.process(image, "format=jpeg").content()
        path.write_bytes(pack({"0.png": image}) if path.suffix == ".tar" else image)
    elif action == "rename":
        os.renames(path, any_name(path.suffix))
    elif action == "remove":
        path.unlink()
    else:
        path.chmod(dice.choice([0o600, 0o644, 0o664]))


def kill_midway(daemon, words, dice):
    """Kills the run as it gets a reply, or part of one, unless it needs too few."""
    last, is_cut, pause = dice.randint(1, 6), dice.random() < 0.3, dice.random() / 1000
    has_started = threading.Event()

    def answer(request, number):
        body = (reply := request.ask_daemon()).body
        request.send_response_only(reply.status)
        request.send_header("Content-Type", reply.headers["Content-Type"])
        request.send_header("Content-Length", len(body))
        request.end_headers()
        request.wfile.write(body[:99] if number == last and is_cut else body)
        if number == last and has_started.wait(PATIENCE_SECONDS):
            threading.Event().wait(pause)
            child.kill()

    with relay(daemon, answer) as server:
        server.handle_error = lambda *_: None  # of connections that the kill breaks
        child = start(server, *words)
        has_started.set()
        messages = child.communicate(timeout=PATIENCE_SECONDS)[1]
    assert child.returncode in (0, -9), messages
    return child.returncode != 0


def run_on_some_files(daemon, root, output, dice):
    """Runs a list with flags of its own. No other input loses a result."""
    names = [name for name in sorted(contents(root / "in"))
             if not name.startswith("out/") and dice.random() < 0.4]
    whole = reported(daemon, "process", "in", output, "--copy=*.xmp", *dice.choice(OPTIONS))
    others = {result: (root / result).read_bytes() for name, line in whole.items()
              if line["status"] in ("done", "skipped") and name[3:] not in names
              for result in line["results"]}
    listed(daemon, [*names, "always.png"], root / output, *dice.choice(OPTIONS), cwd="in")
    assert all((root / result).read_bytes() == content for result, content in others.items()
               if "always" not in result)


def run_nested(daemon, root, words):
    """Replaces the results in a subfolder, which the outer run must then refuse."""
    prismctl(daemon, *words)
    prismctl(daemon, "process", "in/d", f"{words[2]}/d", *words[3:], "--op=blur:1", "--overwrite")
    assert statuses(daemon, *words, status=1)["in/d/always.png"] == "failed"
    shutil.rmtree(root / words[2] / "d")


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEED", 0)),
                                       int(os.environ.get("TEST_SEED", 0)) + 4))
def test_after_any_history_the_tree_equals_that_of_a_fresh_run(daemon, root, seed):
    dice, flags, kills = random.Random(seed), [], 0
    fill(root / "in", {"always.png": picture(9), "d/always.png": picture(8)})
    output = dice.choice(["out", "in/out"])

    def inputs():
        return {name: file for name, file in snapshot(root / "in").items()
                if not name.startswith("out/")}

    for _ in range(25):
        for _ in range(dice.randrange(5)):
            change_inputs(daemon, root / "in", dice)
        flags = dice.choice(OPTIONS) if dice.random() < 0.5 else flags
        words, before = ["process", "in", output, "--copy=*.xmp", *flags], inputs()
        if dice.random() < 0.2:
            run_on_some_files(daemon, root, output, dice)
        if dice.random() < 0.1:
            run_nested(daemon, root, words)
        if dice.random() < 0.5:
            kills += kill_midway(daemon, words, dice)
        else:
            lines = reported(daemon, *words)
            gone = {name: line for name, line in lines.items() if line["status"] == "orphaned"}
            assert not any(map(os.path.exists, gone))
            kept = {os.path.relpath(name, output) for line in gone.values()
                    for name in line["results"]}
            shutil.rmtree("fresh", ignore_errors=True)
            prismctl(daemon, "process", "in", "fresh", "--exclude=/out", *words[3:])
            assert snapshot(root / "fresh") == {
                name: file for name, file in snapshot(root / output).items() if name not in kept}
            assert " 0 done" in prismctl(daemon, *words)[1]
        assert inputs() == before
    assert kills > 0
