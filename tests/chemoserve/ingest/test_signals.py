import random

import pytest

from chemoserve.errors import AmbiguousError
from chemoserve.ingest.signals import choose_signal


@pytest.mark.parametrize(("signal", "index"), [("detector  b", 1), ("1", 0), ("2", 2), ("#2", 1), (None, 1)])
def test_a_name_goes_before_a_number_and_both_before_the_default(signal, index):
    assert choose_signal(["Detector A", "Detector B", "2"], signal, default=1) == index


def test_a_signal_that_is_not_there_is_never_replaced_by_another():
    with pytest.raises(AmbiguousError, match=r"has no signal called 'DAD1B'.*DAD1A"):
        choose_signal(["DAD1A"], "DAD1B", default=0)


def test_each_answer_to_the_question_chooses_its_own_signal():
    rng = random.Random(0)
    for _ in range(200):
        names = rng.choices(["a", "A", "b", None, "", "1", "2", "3", "254"], k=rng.randint(2, 6))
        with pytest.raises(AmbiguousError) as asked:
            choose_signal(names, None)
        assert [choose_signal(names, value) for value in asked.value.question.values] == list(range(len(names)))
