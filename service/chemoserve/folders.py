"""What in a folder is data, and what it is called. The client, on disk, and the service, in a zip, agree by this."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath

SIGNAL_SUFFIXES = (".ch", ".uv", ".ms")
_OTHER_RAW_DATA = ("acqdata", "analysis.baf", "analysis.tdf", "analysis.tsf", "analysis.yep")  # MassHunter, Bruker
_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx")
_SEQUENCE_SUFFIXES = (".m", ".s", ".b", ".log", ".acaml", ".reg", ".mac", ".ini", ".xml", ".start")


def is_system_file(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES


def is_signal(name: str) -> bool:
    return name.lower().endswith(SIGNAL_SUFFIXES) and not is_system_file(name)


def is_run(folder: str, children: Iterable[str]) -> bool:
    """A .D folder of raw data. One with nothing but exports is a folder like any other."""
    return folder.lower().endswith(".d") and any(
        is_signal(name) or name.lower() in _OTHER_RAW_DATA for name in children
    )


def is_of_sequence(name: str) -> bool:
    """The methods and logs that ChemStation keeps beside its runs."""
    return name.lower().endswith(_SEQUENCE_SUFFIXES)


def pack(signals: Iterable[tuple[str, bytes]]) -> bytes:
    """A run travels as one file under its folder's name: a zip of its signal files."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in sorted(signals):
            archive.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()


def short_names(paths: Sequence[PurePath]) -> list[str]:
    """Each file's name, with as many of its folders as tell it from the others."""
    names, unsettled, depth = [""] * len(paths), list(range(len(paths))), 0
    while unsettled:
        depth += 1
        for place in unsettled:
            names[place] = "/".join(paths[place].parts[-depth:])
        counts = Counter(names[place] for place in unsettled)
        unsettled = [place for place in unsettled if counts[names[place]] > 1 and depth < len(paths[place].parts)]
    return names
