"""Which of a file's blocks are samples, and which only go with one: a dark spectrum, a table of its peaks."""

import re
from dataclasses import replace

from chemoserve.ingest.documents import ReadingOptions, Trace, Traces
from chemoserve.ingest.signals import choose_signal, narrowed
from chemosolve.data.samples import listing
from chemosolve.data.units import quantity_of

_CALIBRATIONS = {"dark", "reference", "ref", "background", "bkg", "white", "lamp"}
_RESULTS = {"processed", "corrected", "result", "absorbance", "transmittance", "transmission", "reflectance"}
_READINGS = {"sample", "raw", "scope"}
_FILLERS = {"spectrum", "spectra", "scan", "signal", "current", "data", "block", "measurement"}


def measurements(document: Traces, options: ReadingOptions) -> Traces:
    traces = document.traces
    if len(traces) == 1 or document.is_run:  # a lone block's title is its sample's name, and no signal's
        return replace(document, traces=[replace(trace, name=None) for trace in traces])
    if options.signal is not None:
        return narrowed(document, options.signal)
    wants_peaks = options.trace_kind == "peaks" or options.ions
    kept = [trace for trace in traces if trace.peaks == wants_peaks] or traces
    kept = _without_calibrations(kept)
    if _are_views(kept):
        kept = [traces[choose_signal([trace.name for trace in traces], None)]]
    places = set(map(id, kept))
    left = [trace.name or f"block {number}" for number, trace in enumerate(traces, 1) if id(trace) not in places]
    notes = [f"these blocks are no samples, and are read only if `signal` names one: {listing(left)}"] if left else []
    if document.channels:  # the real and imaginary parts, which each writer names in its own way
        kept = [replace(trace, name=None) for trace in kept]
    return Traces(kept, document.channels, notes)


def _without_calibrations(traces: list[Trace]) -> list[Trace]:
    """A title must say nothing else: "dark spectrum" is one, and "dark chocolate" is not."""
    titles = [set(re.findall(r"[^\W\d_]+", (trace.name or "").casefold())) - _FILLERS for trace in traces]
    shared = set.intersection(*titles)
    if all(words - shared <= _CALIBRATIONS | _RESULTS | _READINGS for words in titles):
        titles = [words - shared for words in titles]
    rest = [(trace, words) for trace, words in zip(traces, titles, strict=True) if not words or words - _CALIBRATIONS]
    results = [trace for trace, words in rest if words and words <= _RESULTS]
    readings = [trace for trace, words in rest if words and words <= _READINGS]
    if len(results) == 1 and len(readings) == len(rest) - 1:
        return results
    return [trace for trace, _ in rest] or traces


def _are_views(traces: list[Trace]) -> bool:
    """Of one sample: a decay and its spectrum, or one title in absorbance and in transmittance."""
    axes = {quantity_of(trace.unit) for trace in traces if trace.unit}
    if {"wavelength", "wavenumber"} <= axes:  # one converts to the other
        axes.remove("wavelength")
    units = {trace.intensity_unit.casefold() for trace in traces if trace.intensity_unit}
    titles = {" ".join(sorted(set((trace.name or "").casefold().split()) - _RESULTS)) for trace in traces}
    return len(axes) > 1 or (len(units) > 1 and len(titles) == 1)
