from analysis.figures.words import amount, points
from topicsite.formatting import percent, score


def test_what_rounds_to_zero_has_no_sign():
    assert [score(value) for value in (-0.0, -0.0004, -0.0006)] == ["0.000", "0.000", "-0.001"]
    assert percent(-0.0004, 1) == "0.0\u202f%"
    assert (points(-1e-9), amount(-0.0)) == ("0.00", "0")
