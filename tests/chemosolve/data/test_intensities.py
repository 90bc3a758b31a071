"""Units of intensity, against their definitions."""

from itertools import product

import numpy as np
import pytest

from chemosolve.data.grid import Grid
from chemosolve.data.intensities import convert_intensities, standard_name
from chemosolve.data.samples import Samples
from chemosolve.data.stack import Stack
from chemosolve.errors import DataError

SHARE = np.random.default_rng(0).uniform(0.03, 0.99, (4, 30))
FAMILIES = [
    {"TRANSMITTANCE": SHARE, "%T": 100 * SHARE, "Abs": -np.log10(SHARE), "mAU": -1000 * np.log10(SHARE)},
    {"R": SHARE, "Reflectance [%]": 100 * SHARE, "Log(1/R)": np.log10(1 / SHARE), "KM": (1 - SHARE) ** 2 / 2 / SHARE},
    {"Volts": SHARE, "Intensity (mV)": 1e3 * SHARE, "µV": 1e6 * SHARE, "uV": 1e6 * SHARE, "0.5 mV": 2e3 * SHARE},
    {"nA": SHARE, "pA": 1e3 * SHARE},
    {"CCD cts": SHARE, "Counts": SHARE},
    {"cps": SHARE, "counts/s": SHARE},
    {"Ellipticity (mdeg)": SHARE, "mdeg": SHARE},
]


def test_units_convert_within_a_family_and_never_between_two():
    for family, other in product(FAMILIES, repeat=2):
        for unit, wanted in product(family, other):
            if family is other:
                converted, faults, _ = convert_intensities(family[unit], unit, standard_name(wanted))
                np.testing.assert_allclose(converted, family[wanted], rtol=1e-9)
                assert not faults
            else:
                with pytest.raises(DataError, match="intensity_unit: cannot convert"):
                    convert_intensities(family[unit], unit, standard_name(wanted))


@pytest.mark.parametrize(
    "words", ["ARBITRARY UNITS", "a.u.", "Intensity (a.u.)", "Raman Intensity", "RELATIVE ABUNDANCE", ""]
)
def test_some_words_state_no_unit(words):
    assert standard_name(words) is None


def test_percentages_under_the_word_transmittance_are_taken_as_such():
    rows = np.array([SHARE[0], 100 * SHARE[0]])
    np.testing.assert_allclose(convert_intensities(rows, "TRANSMITTANCE", "absorbance")[0], -np.log10(SHARE[[0, 0]]))
    assert (
        Grid.learn(Samples("spectra", 100 * SHARE, intensity_unit="TRANSMITTANCE"), 30, ()).intensity_unit
        == "% transmittance"
    )


def test_an_opaque_point_is_a_fault_of_its_row_unless_it_is_excluded():
    opaque = SHARE.copy()
    opaque[1, 0] = 0
    trained, posted = (Samples("spectra", opaque, intensity_unit=unit) for unit in ("absorbance", "transmittance"))
    assert Grid.learn(trained, 30, ()).arrange(posted)[1] == {
        1: "its transmittance of 0 cannot be converted to absorbance"
    }
    assert Grid.learn(trained, 30, [[0, 1]]).arrange(posted)[1] == {}


def test_two_dimensions_are_converted_too():
    stack = Stack.learn(Samples("spectra", SHARE, shape=(3, 10), intensity_unit="AU"), ())
    X, _, notes = stack.arrange(Samples("spectra", 1000 * SHARE, intensity_unit="mAU"))
    np.testing.assert_allclose(X, SHARE)
    assert notes == ["intensities converted from mAU to absorbance"]
