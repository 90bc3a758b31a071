"""mzML, read by its accession numbers alone, so that no vocabulary is ever fetched."""

import base64
import io
from collections import defaultdict
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np

from chemoserve import budget
from chemoserve.compression import expand
from chemoserve.ingest.documents import Trace, Traces
from chemoserve.ingest.signals import choose_signal, narrowed
from chemosolve.arrays import Floats
from chemosolve.errors import DataError

_TYPES = {"MS:1000521": "<f4", "MS:1000523": "<f8", "MS:1000519": "<i4", "MS:1000522": "<i8"}
_ZLIB, _UNCOMPRESSED = "MS:1000574", "MS:1000576"
_MASSES, _INTENSITIES, _TIMES = "MS:1000514", "MS:1000515", "MS:1000595"
_LEVEL, _START_TIME, _PROFILE, _TOTAL_ION_CURRENT = "MS:1000511", "MS:1000016", "MS:1000128", "MS:1000235"
_SECONDS = {"UO:0000010": 1.0, "UO:0000031": 60.0, "MS:1000039": 1.0, "MS:1000038": 60.0}
_POLARITIES = {"MS:1000130": "positive", "MS:1000129": "negative"}
_MALDI, _COUNTS = "MS:1000075", "MS:1000131"

Parameters = dict[str, dict[str, str]]


class _Reader:
    def __init__(self, limit: int) -> None:
        self.groups: dict[str, Parameters] = {}
        self.intensity_unit: str | None = None  # of the arrays that were read last
        self._room = limit

    def parameters(self, element: ElementTree.Element) -> Parameters:
        found: Parameters = {}
        for reference in element.iterfind("{*}referenceableParamGroupRef"):
            found |= self.groups[reference.attrib["ref"]]
        return found | {entry.attrib["accession"]: entry.attrib for entry in element.iterfind("{*}cvParam")}

    def arrays(self, element: ElementTree.Element) -> dict[str, Floats]:
        """Those of the three kinds that matter; times are in seconds."""
        found = {}
        for array in element.iterfind("{*}binaryDataArrayList/{*}binaryDataArray"):
            stated = self.parameters(array)
            for kind in {_MASSES, _INTENSITIES, _TIMES} & stated.keys():
                values = self._values(
                    array, stated, int(array.get("arrayLength") or element.attrib["defaultArrayLength"])
                )
                found[kind] = values * _seconds(stated[kind]) if kind == _TIMES else values
            if unit := stated.get(_INTENSITIES):
                self.intensity_unit = "counts" if unit.get("unitAccession") == _COUNTS else unit.get("unitName")
        return found

    def _values(self, array: ElementTree.Element, stated: Parameters, length: int) -> Floats:
        types = stated.keys() & _TYPES.keys()
        numpress = any("numpress" in entry.get("name", "").lower() for entry in stated.values())
        if len(types) != 1 or numpress or not stated.keys() & {_ZLIB, _UNCOMPRESSED}:
            raise DataError("uses an encoding, such as MS-Numpress, that is not supported; export with zlib or none")
        content = base64.b64decode(array.findtext("{*}binary") or "")
        content = expand(content, self._room) if _ZLIB in stated else content
        self._room = max(0, self._room - len(content))
        values = np.frombuffer(content, _TYPES[types.pop()])
        budget.spend(budget.VALUES, len(values))
        if len(values) != length:
            raise DataError(f"an array has {len(values)} values, but {length} are declared")
        return values.astype(float)

    def scan(self, element: ElementTree.Element) -> Trace | None:
        """None for fragment spectra and those of other detectors, which are no part of the total ion current."""
        stated = self.parameters(element)
        if stated.get(_LEVEL, {}).get("value") != "1":
            return None
        arrays, nothing = self.arrays(element), np.empty(0)
        starts = (self.parameters(scan).get(_START_TIME) for scan in element.iterfind("{*}scanList/{*}scan"))
        time = next((float(start["value"]) * _seconds(start) for start in starts if start), None)
        polarity = next((name for accession, name in _POLARITIES.items() if accession in stated), None)
        x, y = arrays.get(_MASSES, nothing), arrays.get(_INTENSITIES, nothing)
        return Trace(x, y, "m/z", _PROFILE not in stated, time, polarity, self.intensity_unit)


def read(content: bytes, signal: str | None, limit: int) -> Traces:
    try:
        return _read(content, signal, limit)
    except DataError:
        raise
    except KeyError as error:
        raise DataError(f"is damaged: {str(error)[:50]} is needed, but is not there") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:  # of XML, its encoding, base64 or a number
        raise DataError(f"is damaged or cut short: {str(error)[:200]}") from None


def _read(content: bytes, signal: str | None, limit: int) -> Traces:
    reader, scans, spots = _Reader(limit), [], False
    chromatograms: list[Trace] = []
    for _, element in ElementTree.iterparse(io.BytesIO(content)):
        tag = element.tag.rpartition("}")[2]
        if tag == "referenceableParamGroup":
            reader.groups[element.attrib["id"]] = reader.parameters(element)
        elif tag == "source":
            spots |= _MALDI in reader.parameters(element)
        elif tag == "spectrum":
            spots |= bool(element.get("spotID"))
            budget.spend(budget.LINES, 1)
            scans.append(reader.scan(element))
            element.clear()
        elif tag == "chromatogram" and _INTENSITIES in (arrays := reader.arrays(element)):
            place = 0 if _TOTAL_ION_CURRENT in reader.parameters(element) else len(chromatograms)
            trace = Trace(arrays[_TIMES], arrays[_INTENSITIES], "s", intensity_unit=reader.intensity_unit)
            chromatograms.insert(place, replace(trace, name=element.get("id")))
    if survey := [replace(scan, time=None) if spots else scan for scan in scans if scan is not None]:
        return _of_one_polarity(survey, chromatograms, signal)
    return narrowed(Traces(chromatograms, channels=True), signal)


def _of_one_polarity(scans: list[Trace], chromatograms: list[Trace], signal: str | None) -> Traces:
    """Summed together, alternating polarities give a saw. `signal` may also name a stored chromatogram."""
    by_polarity = defaultdict(list)
    for scan in scans:
        by_polarity[scan.name].append(scan)
    if list(by_polarity) == [None] and not chromatograms:
        return Traces(scans)
    # Numbers mean the same in every run, whichever polarity it began with.
    signals = [by_polarity[name] for name in (*_POLARITIES.values(), None) if name in by_polarity]
    signals += [[trace] for trace in chromatograms if signal is not None]
    return Traces(signals[choose_signal([traces[0].name for traces in signals], signal)])


def _seconds(parameter: dict[str, str]) -> float:
    if (unit := parameter.get("unitAccession")) not in _SECONDS:
        raise DataError(f"states a time in {parameter.get('unitName', 'no unit')}; seconds or minutes are needed")
    return _SECONDS[unit]
