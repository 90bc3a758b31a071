import io
import zipfile

import pytest

from chemoserve import budget, folders
from chemoserve.client.payloads import Upload
from chemoserve.errors import TooLargeError
from chemoserve.ingest import archives
from chemoserve.ingest.documents import ReadingOptions
from chemoserve.ingest.readers.files import read_file
from chemosolve.errors import DataError

SEQUENCE = {
    "runs/a.D/FID1A.ch": b"first",
    "runs/a.D/Report.TXT": b"report",
    "runs/a.D/ACQ.M/old.ch": b"method",
    "runs/b.d/DATA.MS": b"second",
    "runs/c.D/tic.csv": b"export",
    "runs/d.d/AcqData/MSScan.bin": b"other",
    "runs/GC.M/ACQ.TXT": b"method",
    "runs/day.LOG": b"log",
    "runs/Korea/1.csv": b"one",
    "runs/China/1.csv": b"two",
    "runs/.DS_Store": b"finder",
    "__MACOSX/runs/._a.D": b"finder",
}
TO_READ = {
    "a.D": folders.pack([("FID1A.ch", b"first")]),
    "b.d": folders.pack([("DATA.MS", b"second")]),
    "tic.csv": b"export",
    "d.d": folders.pack([]),
    "Korea/1.csv": b"one",
    "China/1.csv": b"two",
}


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_zip_gives_what_the_client_sends_of_the_same_folder(tmp_path):
    for name, content in SEQUENCE.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    sent = [(name, file.read()) for _, (name, file) in Upload.of({"files": tmp_path}).as_request()["files"]]
    assert dict(archives.unpack(sent, 10**6)) == TO_READ
    assert dict(archives.unpack([("all.zip", zipped(SEQUENCE))], 10**6)) == TO_READ


def test_the_files_of_a_run_are_gathered_however_they_arrive():
    run = [("a.D", TO_READ["a.D"])]
    assert archives.unpack([("a.D\\FID1A.ch", b"first"), ("a.D/RUN.LOG", b"log")], 10**6) == run
    assert archives.unpack([("a.D.zip", zipped({"FID1A.ch": b"first"}))], 10**6) == run
    assert archives.unpack([("a.D.zip", zipped({"a.D/FID1A.ch": b"first"}))], 10**6) == run


def test_the_files_of_a_zip_stand_where_it_stood():
    files = [("x/c.csv", b"1"), ("b.zip", zipped({"y/b.csv": b"2"})), ("a.csv", b"3")]
    assert archives.unpack(files, 10**6) == [files[0], ("b.csv", b"2"), files[2]]


def test_files_of_the_same_name_are_told_apart_by_their_zips():
    files = [(f"{name}.zip", zipped({"1.csv": b"1"})) for name in ("Korea", "China")]
    assert [name for name, _ in archives.unpack(files, 10**6)] == ["Korea/1.csv", "China/1.csv"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp949"])
def test_names_that_are_not_marked_as_utf_8_are_decoded(encoding):
    name = "인삼".encode(encoding)
    content = zipped({"x" * len(name): b"1"}).replace(b"x" * len(name), name)
    assert archives.unpack([("a.zip", content)], 10**6, "cp949") == [("인삼", b"1")]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        *((zipped({name: b"1"}), "outside its folder") for name in ("../a", "a/../../b", "/a", "C:\\a", "..\\a")),
        (zipped({"a": b"1", "b": b"2"}).replace(b"\0b", b"\0a"), "twice"),
        (zipped({"a": b"1"})[:-10], "cut short"),
        (zipped({}), "holds no files"),
    ],
    ids=range(8),
)
def test_a_zip_that_cannot_be_opened_is_one_unreadable_file(content, words):
    files = [("a.zip", content), ("b.csv", b"1")]
    assert archives.unpack(files, 10**6) == files
    with pytest.raises(DataError, match=words):
        read_file("a.zip", content, ReadingOptions(), 10**6)


def test_a_zip_within_a_zip_is_not_opened():
    (inner,) = archives.unpack([("a.zip", zipped({"b.zip": zipped({"c.csv": b"1"})}))], 10**6)
    with pytest.raises(DataError, match="unpack it first"):
        read_file(*inner, ReadingOptions(), 10**6)


def test_zips_together_obey_the_limits_of_an_upload(monkeypatch):
    large = zipped({"a.csv": bytes(600_000)})
    with pytest.raises(TooLargeError, match=r"b\.zip"):
        archives.unpack([("a.zip", large), ("b.zip", large)], 10**6)
    with (
        budget.applied(budget.Budget(0, budget.defaultdict(float, {budget.BYTES: 39.5e6}))),
        pytest.raises(TooLargeError),
    ):
        archives.unpack([("a.zip", large)], 10**9)
    monkeypatch.setattr(archives, "MAX_FILES", 3)
    with pytest.raises(TooLargeError, match="limit of 3 files"):
        archives.unpack([("a.zip", zipped(dict.fromkeys("abc", b"1"))), ("d.csv", b"1")], 10**6)
