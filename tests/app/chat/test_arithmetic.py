import pytest

from pagelm._app.chat.arithmetic import calculate


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("(2 + 3) * 4", 20),
        ("0.1 + 0.2", 0.3),
        ("1250 * 1.19", 1487.5),
        (" 2^10 + 1", 1025),
        ("-6 × 7 ÷ 2", -21),
        ("sqrt(81) % 4", 1),
        ("200 + 10% + 5", 225),
        ("200-10%-5", 175),
        ("200 + 10 % + 5", 225),
        ("80 * 15%", 12),
        ("50 / 12.5%", 400),
        ("15% of 80 + 1", 13),
        ("10% + 5% - 1%", 0.14),
        ("(2 + 3)%", 0.05),
        ("200 + -10％", 180),
        ("200 + (10% + 5%)", 230),
        ("12345678901234567890.5 * 2", 24691357802469135781),
        ("10%3", 1),
        ("10 % -3", -2),
        ("-7 % 3", 2),
        ("2 ** 100", 2**100),
        ("10 ** 300", 1e300),
    ],
)
def test_it_calculates(expression, result):
    assert calculate(expression) == result


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("1 / 0", "no answer"),
        ("sqrt(-1)", "no answer"),
        ("9 ** 9 ** 9", "too large"),
        ("len('abc')", "Use only"),
        ("(1).real", "Use only"),
        ("'a' * 3", "Use only"),
        ("True + 1", "Use only"),
        ("1,000 + 1", "Use only"),
        ("2 # 3", "Use only"),
        ("2 +", "not arithmetic"),
        ("1+" * 200 + "1", "longer than"),
    ],
)
def test_it_refuses_the_rest(expression, cause):
    with pytest.raises(ValueError, match=cause):
        calculate(expression)
