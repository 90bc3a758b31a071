import resource

import pytest

from chemoserve.errors import StorageError
from chemoserve.store.journal import Journal


def opened(folder):
    (journal := Journal(folder)).open()
    return journal


def drained(journal):
    journal.drain((records := []).extend)
    return records


def test_a_segment_cut_at_any_byte_gives_its_whole_records(tmp_path):
    journal, records = opened(tmp_path), [b"first", b"second\tone", b"third"]
    for record in records:
        journal.append(record)
    (segment,) = tmp_path.glob("*.segment")
    content = segment.read_bytes()
    assert drained(journal) == records
    for length in range(len(content)):
        for padding in b"", b"\0" * 8:  # a machine that lost power may leave zeros
            segment.write_bytes(content[:length] + padding)
            whole = [record for record in records if record in content[:length]]
            assert drained(journal) in ([whole, whole[:-1]] if padding else [whole])


def test_only_the_records_of_an_ended_process_are_adopted(tmp_path):
    first, second = opened(tmp_path), opened(tmp_path)
    first.append(b"left")
    assert drained(second) == []
    first.close()
    assert (drained(second), drained(second)) == ([b"left"], [])


def test_records_stay_until_they_are_stored_and_may_arrive_meanwhile(tmp_path):
    def fail(records):
        next(records)
        journal.append(b"later")
        raise StorageError

    (journal := opened(tmp_path)).append(b"kept")
    with pytest.raises(StorageError):
        journal.drain(fail)
    assert drained(journal) == [b"kept", b"later"]


def test_a_record_that_finds_no_room_is_refused_and_harms_no_other(tmp_path):
    (journal := opened(tmp_path)).append(b"before")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        for attempt in journal.check, lambda: journal.append(b"x" * 200):
            with pytest.raises(StorageError, match="File too large"):
                attempt()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    journal.append(b"after")
    assert drained(journal) == [b"before", b"after"]
