from decimal import Decimal

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from pagelm import locate
from pagelm._values import (
    Conventions,
    Odds,
    conventions_of_column,
    conventions_of_examples,
    find_numbers,
    read_integer,
    read_number,
    typed_number,
)


def likely(text, conventions=None):
    found = find_numbers(text, conventions or Conventions(), down_to=Odds.LIKELY)
    return [str(each.value) for each in found]


def offered(text):
    return {str(value) for each in find_numbers(text) for value in (each.value, *each.others)}


AMOUNTS = [
    *((text, "-12.50") for text in ("-€ 12,50", "-$ 12.50", "-R$ 12,50", "CHF-12.50", "12,50-")),
    *((text, "-12.50") for text in ("12,50-EUR", "-eur 12,50")),
    *((text, "-12.50") for text in ("(€ 12.50)", "$(12.50)", "(12,50 €)", "€ -12,50", "€-12,50")),
    *((text, "-12.50") for text in ("−12,50 zł", "-PLN 12,50", "-US$12.50", "-R 12,50", "▲12.50")),
    *((text, "-12.50") for text in ("12,50- €", "12,50 EUR-", "Rs.-12.50", "€ - 12,50")),
    *((text, "0.89") for text in (",89 €", "€ ,89", "$.89", "89¢", "89 cents")),
    *((text, "-12.50") for text in ("-£         12.50", "(12,50\xa0$\xa0US)", "(12,50 $CA)")),
    ("€ -\xa012,50", "-12.50"),
    ("-99¢", "-0.99"),
    ("99¢", "0.99"),
    ("-,89 €", "-0.89"),
    ("1,007.50", "1007.50"),
    ("41 210,50", "41210.50"),
    ("41\u202f210,50 €", "41210.50"),
    ("-1 234 567,80", "-1234567.80"),
    ("1 007.50", "1007.50"),
    ("CHF 4’224.50", "4224.50"),
    ("RM68.10", "68.10"),
    ("12€50", "12.50"),
    ("12,-", "12"),
    ("1.234,- €", "1234"),
    ("1,000,000-", "-1000000"),
    ("Rs.500/-", "500"),
    ("Rp 15.000", "15000"),
    ("$1.2m", "1200000"),
]


@pytest.mark.parametrize(("text", "value"), AMOUNTS)
def test_an_amount_is_the_same_in_a_text_in_a_cell_in_a_box_and_to_locate(text, value):
    line = f"Tea 3\nSum {text}\nThanks"
    assert likely(line) == ["3", value]
    assert value in offered(line)
    assert str(read_number(text).value) == value
    assert float(value) in typed_number(text).values
    assert locate(float(value), line)[""].start >= line.index(text)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("10-20, $5-$10 and 5€-10€", ["10", "20", "5", "10", "5", "10"]),
        ("Coffee - $5.00", ["5.00"]),
        ("a 1,000-euro fine and a 500-EUR note", ["1000", "500"]),
        ("Das 9,99-Euro-Ticket, der 4,50-EUR-Gutschein", ["9.99", "4.50"]),
        ("Refund —12.50, tea—2.50 and 1.50-PCS", ["-12.50", "2.50", "1.50"]),
        ("INV-12, TOP-10", ["12", "10"]),
        ("Call (555) 0100", ["555", "100"]),
        ("five dollars ($5.00) a day", ["5", "5.00"]),
        ("Tax (6.00%) 1.20", ["6.00", "1.20"]),
        ("page -5-", ["-5"]),
        ("pears ,12 apples", ["12"]),
        ("14/03/2026 12:30 150.00 A12", ["150.00"]),
    ],
)
def test_punctuation_is_no_part_of_a_number(text, values):
    assert likely(text) == values


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Total 1,007.50", {"1007.50"}),
        ("Total 41 210,50", {"41210.50"}),
        ("Total -€ 12,50", {"-12.50"}),
        ("Bolts 2 150.00", {"2", "150.00", "2150.00"}),
        ("Vis 2 150,00 300,00", {"2", "150.00", "2150.00", "300.00"}),
        ("Net 41 210,50 9 478,42", {"41210.50", "9478.42"}),
        ("Rabatt\n- 12,50 €", {"12.50", "-12.50"}),
        ("15%", {"15", "0.15"}),
    ],
)
def test_a_part_of_a_number_is_offered_only_where_it_may_be_a_cell(text, values):
    assert offered(text) == values


@pytest.mark.parametrize(
    ("text", "conventions", "value", "is_guess"),
    [
        ("1,234", Conventions(), "1234", True),
        ("1,234", Conventions("de"), "1.234", True),
        ("1,234", Conventions(decimal_mark=","), "1.234", False),
        ("1,234 kg at 5,50", Conventions(decimal_mark="."), "1.234", False),
        ("1.234 for 1.000.000", Conventions(), "1234", False),
        ("1.234 in section 3.1", Conventions("de"), "1234", True),
    ],
)
def test_the_text_settles_a_mark_then_the_conventions_then_the_language(
    text, conventions, value, is_guess
):
    first = find_numbers(text, conventions)[0]
    assert (str(first.value), first.is_guess) == (value, is_guess)


def test_a_column_or_an_example_settles_a_cell():
    for shown in (
        conventions_of_column(["1.234", "12,5", "n/a"]),
        conventions_of_examples([("€ 2.500", 2500)]),
    ):
        assert read_number("1.234", shown)[1:3] == (1234, ())


@pytest.mark.parametrize("text", ["", "12O", "3 of 5", "A12", "12/03/2026", "5 m", "9" * 300])
def test_a_cell_with_more_than_a_number_is_none(text):
    assert read_number(text) is None


def test_a_cell_may_have_marks_of_direction():
    assert read_number("\u200f-1,234.50\xa0\u200f₪").value == Decimal("-1234.50")


def test_an_integer_is_a_whole_reading():
    assert [read_integer(text).value for text in ("1.234", "7.00", "(5)")] == [1234, 7, -5]
    assert read_integer("2.5") is None


@seed(1)
@given(
    st.integers(1, 10**11),
    st.sampled_from([",.", ".,", " ,", "'.", "\xa0,"]),
    st.sampled_from(["-{}", "-€ {}", "€ -{}", "{}-", "({})", "SEK-{}", "-{} kr"]),
)
def test_any_negative_amount_keeps_its_sign_and_all_its_digits(cents, marks, signed):
    value = Decimal(cents).scaleb(-2)
    text = signed.format(f"{value:,}".translate(str.maketrans(",.", marks)))
    assert likely(f"Due: {text}") == [str(-value)] == [str(read_number(text).value)]


@seed(1)
@given(st.text("0129 ,.-()€$%/:e½万\n", max_size=14))
def test_any_text_can_be_read(text):
    assert all(0 <= start < end <= len(text) for (start, end), *_ in find_numbers(text))
    whole = read_number(text)
    assert whole is None or float(whole.value) in map(float, typed_number(text).values)
