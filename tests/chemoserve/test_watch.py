import json
import os
import random
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from chemoserve import ApiError, ChemoserveError, Client
from chemoserve.watch import outbox as outboxes
from chemoserve.watch.inbox import Inbox
from chemoserve.watch.outbox import RECORDS, Outbox, open_outbox
from chemoserve.watch.results import Request
from chemoserve.watch.watcher import DOUBTFUL, LONGEST_WAIT, RETRY_SECONDS, Watcher
from tests.harness.service import CHEMOSERVE, wait_until
from tests.harness.watching import read_result, trace_text, watch_through_kills
from tests.synthetic import AXIS, origins

NEW, LABELS = origins(30, seed=5)
SETTLE = 5
OTHER = next(row for row, label in enumerate(LABELS) if label != LABELS[0])


class Lab:
    """A watcher with the real service, on a clock that the test moves."""

    def __init__(self, client, folder):
        self.client, self.folder, self.now = client, folder, 0.0
        self.start()

    def start(self, as_json=False, suffixes=(), **options):
        (self.folder / "results" / RECORDS).mkdir(parents=True, exist_ok=True)
        inbox = Inbox(self.folder, suffixes, options.get("labels") and Path(options["labels"]))
        request, outbox = Request("origin", options, as_json=as_json), Outbox(self.folder / "results")
        self.watcher = Watcher(self.client, request, inbox, outbox, SETTLE, lambda: self.now)

    def write(self, name, content=None):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = trace_text(NEW[0]) if content is None else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def after(self, seconds):
        """The results that have appeared by then, which are taken away as a LIMS would."""
        self.watcher.poll()
        self.now += seconds
        self.watcher.poll()
        found = {}
        for path in (self.folder / "results").rglob("*.result.*"):
            lines = json.loads(path.read_bytes())["results"] if path.suffix == ".json" else read_result(path)
            (found[path.relative_to(self.folder / "results").as_posix().rpartition(".result.")[0]],) = lines
            path.unlink()
        return found


@pytest.fixture
def lab(server, origin, tmp_path):
    with Client(server.url, server.key, retries=0) as client:
        yield Lab(client, tmp_path / "instrument")


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def test_every_file_gets_one_result_though_the_watcher_is_killed_twice(server, client, origin, tmp_path):
    imported = watch_through_kills(server, "origin", tmp_path, NEW, kills=2)
    direct = client.predict("origin", spectra=NEW, axis=AXIS).results
    assert {name: [(line["id"], line["estimate"]) for line in lines] for name, lines in imported.items()} == {
        f"{row:04}.txt": [(f"{row:04}.txt", result.estimate)] for row, result in enumerate(direct)
    }


@pytest.mark.parametrize("seed", range(5))
def test_a_result_appears_once_wherever_its_writing_is_cut_off(tmp_path, monkeypatch, seed):
    chance, append, appeared = random.Random(seed), outboxes._append, []

    def cut_off(path, content):
        if chance.random() < 0.3:
            append(path, content[: chance.choice([0, len(content) // 2, len(content)])])
            raise KeyboardInterrupt
        append(path, content)

    monkeypatch.setattr(outboxes, "_append", cut_off)
    for _ in range(40):
        with suppress(KeyboardInterrupt), open_outbox(tmp_path) as outbox:
            for name in "abcde":
                if name not in outbox.entries:
                    outbox.add(name, "stamp", None, ".csv", name.encode() * 9)
                if name in outbox.unpublished:
                    outbox.publish(outbox.unpublished[name])
        for path in tmp_path.glob("*.csv"):
            appeared.append(path.read_text())
            path.unlink()
    assert sorted(appeared) == [name * 9 for name in "abcde"]
    assert not list(tmp_path.rglob("*.draft"))


def test_a_file_is_handled_when_it_is_complete_and_again_only_if_overwritten(lab):
    text = trace_text(NEW[0])
    lab.write("day 1/로트.txt", text[:200])
    assert lab.after(SETTLE - 1) == {}
    assert lab.after(SETTLE) == {}  # it looks complete and fails, so it is given longer
    lab.write("day 1/로트.txt", text)
    assert lab.after(SETTLE)["day 1/로트.txt"]["estimate"] == LABELS[0]
    lab.start()
    assert lab.after(99) == {}
    os.utime(lab.write("day 1/로트.txt", trace_text(NEW[OTHER])), (1, 1))  # copied in, with an older date
    assert lab.after(SETTLE)["day 1/로트.txt"]["estimate"] == LABELS[OTHER]


def test_an_answer_is_dropped_if_the_file_changed_meanwhile(lab, monkeypatch):
    def overwritten_meanwhile(*arguments, **options):
        reply = Client.csv(lab.client, *arguments, **options)
        lab.write("a.txt", trace_text(NEW[OTHER]))
        return reply

    lab.write("a.txt")
    with monkeypatch.context() as patch:
        patch.setattr(lab.client, "csv", overwritten_meanwhile)
        assert lab.after(SETTLE) == {}
    assert lab.after(SETTLE)["a.txt"]["estimate"] == LABELS[OTHER]


def test_results_and_temporary_and_hidden_files_are_left_alone(lab):
    for name in ".a.txt", "~$a.xlsx", "a.TMP", "a.txt.part", "Thumbs.db", ".git/a.txt", "a.txt.result.csv", "a.txt":
        lab.write(name)
    lab.write("results/imported/b.csv")
    assert list(lab.after(99)) == ["a.txt"]
    lab.start(suffixes=(".dat",))
    lab.write("b.txt"), lab.write("c.DAT"), lab.write("001.D/export.dat")
    assert set(lab.after(99)) == {"c.DAT", "001.D/export.dat"}


@pytest.mark.parametrize("as_json", [False, True])
def test_an_unreadable_file_gets_an_error_and_stops_nothing(lab, as_json):
    lab.start(as_json)
    bad = {"empty.txt": b"", "=report.pdf": b"%PDF-1.7\n\0\1\2", os.fsdecode(b"\xb1\xdd.txt"): b"1 2\n"}
    for name, content in (bad | {"good.txt": None, "x" * 250 + ".txt": None}).items():
        lab.write(name, content)
    found = lab.after(SETTLE * DOUBTFUL)
    assert len(found) == 5
    assert {name for name, line in found.items() if line["status"] == "error" and line["error"]} == set(bad)
    assert found["=report.pdf"]["id"] == ("=report.pdf" if as_json else "'=report.pdf")
    assert lab.after(99) == {}


def test_other_options_give_the_failed_files_another_try(lab):
    lab.write("a.txt")
    lab.start(label_column="absent", kind="smiles")
    assert lab.after(99)["a.txt"]["status"] == "error"
    lab.start(claim=LABELS[OTHER])
    assert lab.after(99)["a.txt"]["conforms"] == "false"
    lab.start()
    assert lab.after(99) == {}


def test_a_sheet_gives_each_file_its_claim(lab):
    sheet = lab.write("claims.csv", f"file,claim\na.txt,{LABELS[0]}\nb.txt,{LABELS[OTHER]}\n")
    lab.start(labels=str(sheet))
    lab.write("a.txt"), lab.write("b.txt"), lab.write("unlisted.txt")
    found = lab.after(99)
    assert [found.pop(name)["conforms"] for name in ("a.txt", "b.txt")] == ["true", "false"]
    assert {name: line["status"] for name, line in found.items()} == {"unlisted.txt": "error"}


@pytest.mark.parametrize("failure", [ChemoserveError("cannot reach"), *(ApiError(n, "no", None) for n in (401, 503))])
def test_it_outlasts_the_service_being_away(lab, monkeypatch, failure):
    lab.write("a.txt")
    with monkeypatch.context() as patch:
        patch.setattr(lab.client._transport, "request", raising(failure))
        assert [lab.after(LONGEST_WAIT) for _ in range(4)] == [{}] * 4
    assert lab.after(RETRY_SECONDS)["a.txt"]["estimate"] == LABELS[0]


def test_a_file_that_breaks_the_service_ends_as_an_error(lab, monkeypatch):
    lab.write("a.txt")
    monkeypatch.setattr(lab.client, "csv", raising(ApiError(500, "broken", None)))
    assert [lab.after(99).get("a.txt", {}).get("error") for _ in range(3)] == [None, None, "broken (HTTP 500)"]


def test_it_outlasts_the_share_being_away(lab):
    lab.write("a.txt")
    assert list(lab.after(99)) == ["a.txt"]
    lab.write("b.txt")
    away = lab.folder.rename(lab.folder.with_name("away"))
    assert lab.after(99) == {} and not lab.folder.exists()
    away.rename(lab.folder)
    assert list(lab.after(99)) == ["b.txt"]


def test_files_that_windows_keeps_locked_are_waited_for(lab, monkeypatch):
    locked = raising(PermissionError(13, "Permission denied"))
    lab.write("a.txt")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", locked)
        assert lab.after(99) == {}
        assert "Permission denied" in lab.after(LONGEST_WAIT)["a.txt"]["error"]
        assert lab.after(LONGEST_WAIT) == {}
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", locked)  # the LIMS has the earlier result open
        assert lab.after(99) == {}
    assert lab.after(0)["a.txt"]["estimate"] == LABELS[0]


def test_a_run_is_one_arrival_once_its_method_has_ended(lab):
    log = "Method started:  line# 1 vial# 1 inj# 1\r\n"
    lab.write("sequence/001.D/SAMPLE.XML", "<Sample/>")
    lab.write("sequence/GINSENG.S"), lab.write("sequence/GINSENG.M/method.txt")
    assert lab.after(600) == {}
    lab.write("sequence/001.D/RUN.LOG", log.encode("utf-16"))
    lab.write("sequence/001.D/FID1A.ch", b"\0" * 99)
    assert lab.after(600) == {}
    lab.write("sequence/001.D/RUN.LOG", f"{log}Method completed\r\n".encode("utf-16"))
    assert list(lab.after(RETRY_SECONDS)) == ["sequence/001.D"]
    lab.write("sequence/001.D/Report.TXT")
    assert lab.after(600) == {}
    lab.write("sequence/001.D/FID1A.ch", b"\0" * 100)
    assert lab.after(SETTLE * DOUBTFUL - 1) == {}
    assert list(lab.after(1)) == ["sequence/001.D"]


def test_the_command_refuses_a_wrong_model_and_a_second_watcher_and_stops_cleanly(server, origin, tmp_path):
    def command(ref):
        return [CHEMOSERVE, "watch", tmp_path, "--model", ref, "--url", server.url, "--json", "--settle", "0.1"]

    def refusal(ref):
        done = subprocess.run(command(ref), env=server.env, capture_output=True, text=True, timeout=120)
        assert done.returncode == 1
        return done.stderr

    assert "HTTP 404" in refusal("absent")
    (tmp_path / "a.txt").write_text(trace_text(NEW[0]))
    with subprocess.Popen(command("origin"), env=server.env) as watcher:
        try:
            wait_until((result := tmp_path / "results" / "a.txt.result.json").exists)
            assert "another watcher" in refusal("origin")
        finally:
            watcher.terminate()
    assert watcher.returncode == 0
    assert json.loads(result.read_text())["results"][0]["estimate"] == LABELS[0]
