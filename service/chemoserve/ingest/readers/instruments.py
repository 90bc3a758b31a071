"""The binary formats of instruments: ANDI/AIA netCDF, Bruker OPUS, Galactic SPC and Thermo SPA."""

import io
import struct
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from chemoserve import budget
from chemoserve.ingest.documents import Trace, Traces
from chemoserve.ingest.readers.damage import refusing_damage
from chemoserve.ingest.signals import choose_signal
from chemosolve.arrays import Floats
from chemosolve.errors import DataError

_OPUS_RESULTS = {  # the library's keys, the most processed first, and what their intensities are
    "a": "absorbance",
    "t": "transmittance",
    "r": "reflectance",
    "km": "Kubelka-Munk",
    "ra": "Raman intensity",
    "logr": "log(1/R)",
    "atr": "ATR units",
    "pas": "photoacoustic",
    "e": "emission",
    "aria": "absorbance",
    "arit": "transmittance",
}
_OPUS_RAW = ("sm", "rf", "ig", "ph")  # how the keys of single beams, interferograms and phases begin
_OPUS_HEADER_BYTES = 24
_OPUS_UNITS = {"WN": "cm-1", "MI": "um", "MIN": "min"}
_SPC_UNITS = {1: "cm-1", 2: "um", 3: "nm", 4: "s", 5: "min", 6: "Hz", 9: "m/z", 10: "ppm", 13: "cm-1"}
_SPC_INTENSITIES = {2: "absorbance", 3: "Kubelka-Munk", 4: "counts", 5: "V", 7: "mA", 9: "mV", 10: "log(1/R)", 11: "%"}
_SPC_INTENSITIES |= {128: "transmittance", 129: "reflectance", 130: "single beam", 131: "emission"}
_SPC_VERSION, _SPC_X_TYPE, _SPC_Y_TYPE, _SPC_LOG_OFFSET = 1, 28, 29, slice(248, 252)
_SPA_Y_UNITS = {11: "%R", 12: "log(1/R)", 15: "single beam", 16: "%T", 17: "absorbance", 20: "Kubelka-Munk"}
_SPA_Y_UNITS |= {21: "reflectance", 22: "V", 26: "photoacoustic", 31: "Raman intensity"}
_SPA_UNITS = {1: "cm-1", 3: "nm", 4: "um", 32: "cm-1"}
_SPA_COUNT, _SPA_DIRECTORY, _SPA_HEADER, _SPA_INTENSITIES = 294, 304, 2, 3


def read_andi(content: bytes) -> Traces:
    from scipy.io import netcdf_file

    with refusing_damage(), netcdf_file(io.BytesIO(content), mmap=False, maskandscale=False) as file:
        variables: dict[str, Any] = dict(file.variables)
        retention_unit = getattr(file, "retention_unit", b"seconds").decode().lower()
        detector_unit = _text(file, "detector_unit")

    def values(name: str) -> Floats:
        variable = variables[name]
        scaled: Floats = np.array(variable.data, dtype=float) * float(getattr(variable, "scale_factor", 1) or 1)
        return scaled + float(getattr(variable, "add_offset", 0))

    if "ordinate_values" in variables:
        y = values("ordinate_values")
        if "raw_data_retention" in variables:
            x = values("raw_data_retention")
        else:
            delay = values("actual_delay_time") if "actual_delay_time" in variables else 0.0
            x = delay + values("actual_sampling_interval") * np.arange(len(y))
        return Traces([Trace(x, y, "min" if "min" in retention_unit else "s", intensity_unit=detector_unit)])
    if "scan_index" not in variables:
        raise DataError("is netCDF, but neither an ANDI chromatogram nor ANDI mass spectra")
    masses, intensities = values("mass_values"), values("intensity_values")
    starts, counts = (values(name).astype(int) for name in ("scan_index", "point_count"))
    if min(starts.min(), counts.min()) < 0 or max(counts.sum(), (starts + counts).max()) > len(intensities):
        raise DataError("its scans point outside its data")
    budget.spend(budget.LINES, len(starts))
    budget.spend(budget.VALUES, 2 * len(intensities))
    scans = zip(starts, starts + counts, values("scan_acquisition_time").tolist(), strict=True)
    y_unit = _text(variables["intensity_values"], "units")
    return Traces([Trace(masses[a:b], intensities[a:b], "m/z", True, time, None, y_unit) for a, b, time in scans])


def _text(owner: Any, attribute: str) -> str | None:
    stated = getattr(owner, attribute, None)
    return stated.decode("latin-1").strip("\0 ") or None if isinstance(stated, bytes) else None


def read_opus(content: bytes, signal: str | None) -> Traces:
    from brukeropus import OPUSFile

    if len(content) < _OPUS_HEADER_BYTES:
        raise DataError("is cut short: its header lies beyond its end")
    with tempfile.TemporaryDirectory() as folder:  # the library reads only from a path
        (path := Path(folder, "upload.0")).write_bytes(content)
        with refusing_damage():
            opus = OPUSFile(str(path))
    if any(entry["start"] + entry["size"] > len(content) for entry in opus.directory.toc):
        raise DataError("is cut short: a block that it lists lies beyond its end")
    known = [key for key in _OPUS_RESULTS if key in opus.data_keys]
    others = [key for key in opus.data_keys if key not in known and not key.startswith(_OPUS_RAW)]
    keys = known + others + [key for key in ("sm", "rf") if key in opus.data_keys]
    if keys in ([], ["rf"]):
        raise DataError("holds no single spectrum; OPUS series and bare interferograms are not supported")
    # The single beam is the measurement only where nothing was computed from it.
    labels = [getattr(opus, key).label for key in keys]
    key = keys[choose_signal(labels, signal, default=None if others and not known else 0)]
    block, y_unit = getattr(opus, key), "single beam" if key in ("sm", "rf") else _OPUS_RESULTS.get(key)
    unit = _OPUS_UNITS.get(block.params.dxu) if "dxu" in block.params.keys() else None  # noqa: SIM118
    x, y = np.array(block.x, dtype=float), np.array(block.y, dtype=float)
    trace = Trace(x, y, unit, name=block.label, intensity_unit=y_unit)
    return Traces([trace], notes=[f"its {block.label} block was read"])


def read_spc(content: bytes) -> Traces:
    from spc_io import SpcRaw

    if content[_SPC_VERSION] != ord("K"):
        raise DataError("is in the old (pre-1996) or the big-endian variant of SPC, which is not supported")
    without_log = bytearray(content)
    without_log[_SPC_LOG_OFFSET] = bytes(4)  # the library expects it in one place, and it is not needed
    spc = SpcRaw.from_bytes_io(io.BytesIO(without_log))
    header, unit = spc.main_header, _SPC_UNITS.get(content[_SPC_X_TYPE])
    own_axes, y_unit = bool(header.ftflgs.TXYXYS), _SPC_INTENSITIES.get(content[_SPC_Y_TYPE])
    traces = []
    for sub in spc.subs:
        if not header.ftflgs.TMULTI:  # the format takes a single trace's exponent from the main header
            sub.header.subexp = header.fexp
        budget.spend(budget.LINES, 1)
        budget.spend(budget.VALUES, 2 * (len(sub.xarray) if own_axes else header.fnpts))
        if own_axes or header.ftflgs.TXVALS:
            x = np.array(sub.xarray if own_axes else spc.xarray, dtype=float)
        else:
            x = np.linspace(header.ffirst, header.flast, header.fnpts)
        traces.append(
            Trace(x, np.array(sub.yarray, dtype=float), unit, peaks=own_axes and unit == "m/z", intensity_unit=y_unit)
        )
    return Traces(traces)


def read_spa(content: bytes) -> Traces:
    """A directory of 16-byte entries, each a kind, an offset and a size, leads to a header and the intensities."""
    count = int.from_bytes(content[_SPA_COUNT : _SPA_COUNT + 2], "little")
    if len(content) < _SPA_DIRECTORY + 16 * count:
        raise DataError("is cut short: its directory lies beyond its end")
    entries = [struct.unpack_from("<HII", content, _SPA_DIRECTORY + 16 * index) for index in range(count)]
    headers, spectra = (
        [entry[1:] for entry in entries if entry[0] == kind] for kind in (_SPA_HEADER, _SPA_INTENSITIES)
    )
    if len(spectra) != 1 or not headers:
        raise DataError(f"holds {len(spectra)} spectra; of OMNIC's formats only the single spectrum (SPA) is supported")
    if len(content) < headers[0][0] + 24:
        raise DataError("is cut short: its header lies beyond its end")
    points, unit, y_unit, first, last = struct.unpack_from("<IIIff", content, headers[0][0] + 4)
    offset, size = spectra[0]
    if size != 4 * points or offset + size > len(content):
        raise DataError(f"is cut short or damaged: it declares {points} points")
    budget.spend(budget.VALUES, 2 * points)
    y = np.frombuffer(content, "<f4", points, offset).astype(float)
    notes = [] if unit in _SPA_UNITS else ["this is an interferogram, or has an axis of unknown kind"]
    x = np.linspace(first, last, points)
    return Traces([Trace(x, y, _SPA_UNITS.get(unit), intensity_unit=_SPA_Y_UNITS.get(y_unit))], notes=notes)
