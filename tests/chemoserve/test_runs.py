"""A ChemStation sequence, from its folder to verdicts."""

import shutil
import struct
import subprocess

import pytest

from tests.harness.service import CHEMOSERVE
from tests.synthetic import origins


def chemstation_file(intensities):
    """Version 179: a header of twelve blocks, and then doubles, here a second apart."""
    header = bytearray(b"\x03179".ljust(6144, b"\0"))
    for offset, text in (0x146, "179"), (0x15B, "GC DATA FILE"), (0x104C, "pA"):
        struct.pack_into(f"B{2 * len(text)}s", header, offset, len(text), text.encode("utf-16-le"))
    struct.pack_into(">I", header, 0x108, 13)
    struct.pack_into(">Iff", header, 0x116, len(intensities), 0, 1000 * (len(intensities) - 1))
    struct.pack_into(">d", header, 0x127C, 1)
    return header + intensities.astype("<f8").tobytes()


def save_sequence(folder, rows):
    for number, row in enumerate(rows):
        (run := folder / f"{number:03}F0101.D").mkdir(parents=True)
        (run / "FID1A.ch").write_bytes(chemstation_file(row))
        (run / "TCD2B.ch").write_bytes(chemstation_file(row[::-1]))
        (run / "RUN.LOG").write_text("Method started")
    (folder / "GINSENG.S").write_bytes(b"\0\0sequence")
    return folder


@pytest.mark.slow
def test_a_folder_of_runs_with_a_sheet_of_labels_trains_in_one_command(server, client, tmp_path):
    (X, labels), (new, new_labels) = origins(), origins(6, seed=5)
    save_sequence(tmp_path / "runs", X)
    (tmp_path / "labels.csv").write_text("File,Origin\n" + "".join(f"{n:03}F0101,{c}\n" for n, c in enumerate(labels)))
    command = [CHEMOSERVE, "train", "runs", "runs", "--labels", "labels.csv", "--method", "msr"]
    command += ["--set", "ridge=1", "--set", 'preprocessing=[{"step": "snv"}]']
    env = server.env | {"CHEMOSERVE_URL": server.url}
    trained = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
    assert trained.returncode == 0, trained.stderr

    folder = save_sequence(tmp_path / "new", new)
    for files in folder, shutil.make_archive(folder, "zip", folder):
        results = client.predict("runs", files=files).results
        assert [result.id for result in results] == [f"{number:03}F0101.D" for number in range(6)]
        assert [max(result.probabilities, key=result.probabilities.get) for result in results] == list(new_labels)
