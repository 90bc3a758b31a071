"""Agilent ChemStation and OpenLab: chromatograms (.ch), diode arrays (.uv), mass scans (.ms), and a run's .D folder."""

import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from chemoserve.compression import unzip
from chemoserve.errors import about
from chemoserve.folders import SIGNAL_SUFFIXES
from chemoserve.ingest.documents import ReadingOptions, Traces
from chemoserve.ingest.readers import vendors
from chemoserve.ingest.signals import choose_signal, narrowed
from chemosolve.data.samples import listing
from chemosolve.errors import DataError

SIGNATURE = rb"\x012\0\0|\x02(30|31|81)\0|\x03(130|131|179|181)\0"  # the version, after its length
_SIGNAL_NAME = re.compile(r"[A-Za-z]{2,4}\d[A-Za-z]")  # as in DAD1A
_WAVELENGTH = re.compile(r"(?:(.{1,40}) )??(\d{3,4}(?:\.\d{1,3})?) ?nm", re.IGNORECASE)
_BLOCK, _HEADER_BLOCKS = 512, 12
_FIRST_BLOCK, _EXTENT = slice(0x108, 0x10C), slice(0x116, 0x11A)


def read_signal(name: str, content: bytes, signal: str | None) -> Traces:
    suffix = ".ms" if content[0] == 1 else ".uv" if content[1:].startswith((b"31", b"131")) else ".ch"
    if content.startswith(b"\x03179"):
        # Some writers state a shorter header than they write, and the library would read the rest of it as 256 points.
        first_block = (_HEADER_BLOCKS + 1).to_bytes(4, "big")
        content = content[: _FIRST_BLOCK.start] + first_block + content[_FIRST_BLOCK.stop :]
    with vendors.opened(content, suffix, "an Agilent signal file", "export it as AIA (.cdf) or CSV") as file:
        if suffix == ".ms":
            return vendors.scans_of(file, signal)
        traces = [channel[0] for described in file.traces for channel in vendors.channels_of(file, described)]
        if suffix == ".uv":
            return narrowed(Traces(traces, channels=True, needs_signal=True), _with_unit(signal, len(traces)))
        _check_length(content, file)
        stated = file.traces[0]["extra"].get("signal", "").partition(",")[0]
    own = next((text for text in (stated, PurePosixPath(name).stem) if _SIGNAL_NAME.fullmatch(text)), None)
    return narrowed(Traces([replace(traces[0], name=own)]), signal)


def _with_unit(signal: str | None, count: int) -> str | None:
    """A bare 254 is a wavelength, even if the array has that many."""
    found = _WAVELENGTH.fullmatch(signal or "") or _WAVELENGTH.fullmatch(f"{signal} nm")
    return f"{float(found[2]):g} nm" if found and float(found[2]) > min(count, 189) else signal


def _check_length(content: bytes, file: Any) -> None:
    """Points are spread over the header's time range, so a file that was cut would have every peak at a wrong time.

    Older versions close with two zero bytes. Newer ones state their extent, in points or in blocks as their writer
    chose. A sampling interval that is no whole number of milliseconds confirms a misfit.
    """
    declared, points = int.from_bytes(content[_EXTENT], "big"), file.traces[0]["sample_count"]
    uneven = any(finding["code"] == "time_range_mismatch" for finding in file.check()["findings"])
    if content.startswith((b"\x03179", b"\x03181")):
        cut = declared > points + 1 or (uneven and len(content) // _BLOCK < declared < points - 1)
    else:
        cut = uneven and content.startswith((b"\x0230", b"\x03130")) and not content.endswith(b"\0\0")
    if cut:
        raise DataError("is cut short: it has fewer points than its header declares")


def read_run(content: bytes, options: ReadingOptions, limit: int) -> Traces:
    """A .D folder, as `folders.pack` gives it. Its signals are named as their files are, chromatograms first."""
    members = unzip(content, limit, lambda name: name.lower().endswith(SIGNAL_SUFFIXES))
    files = sorted(members, key=lambda name: (SIGNAL_SUFFIXES.index(name[-3:].lower()), name.upper()))
    if options.ions:
        files = [name for name in files if name.lower().endswith(".ms")] or files
    if not files:
        raise DataError(
            "holds no ChemStation signal (.ch, .uv or .ms). A MassHunter or Bruker .d folder is not supported; "
            "convert it to mzML, or export its chromatogram as CSV"
        )
    names = [PurePosixPath(name).stem.upper() for name in files]
    signal, wavelength = options.signal, None
    arrays = [name for name, file in zip(names, files, strict=True) if file.lower().endswith(".uv")]
    if arrays and (found := _WAVELENGTH.fullmatch(signal or "") or _WAVELENGTH.fullmatch(f"{signal} nm")):
        signal, wavelength = found[1] or arrays[0], f"{found[2]} nm"
    place = choose_signal(names, signal, default=0)
    with about(files[place]):
        document = read_signal("", members[files[place]], wavelength)
    others = names[:place] + names[place + 1 :]
    said = f"its signal {names[place]} was read; `signal` can name {listing(others, 12)} instead"
    if names[place] not in arrays:
        document = Traces([replace(trace, name=names[place]) for trace in document.traces], not document.is_run)
    return replace(document, notes=[said] if others and signal is None else [])
