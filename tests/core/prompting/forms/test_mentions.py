import pytest

from pagelm._core.prompting.forms.mentions import offered_dates, offered_numbers


def dates(text, known=None, usual="day first"):
    return [(m.spelling, str(m.date), m.is_guess) for m in offered_dates(text, known, usual)]


def numbers(text, whole=False):
    return {spelling: value for spelling, value, _ in offered_numbers(text, whole=whole)}


def test_a_date_keeps_its_spelling():
    assert dates("Due 9 June 2025.") == [("9 June 2025", "2025-06-09", False)]


def test_a_year_of_two_digits_is_not_taken_for_the_day():
    assert dates("22-04-16 12:01")[0][:2] == ("22-04-16", "2016-04-22")


@pytest.mark.parametrize(
    ("text", "known", "usual", "date", "is_guess"),
    [
        ("03/04/2025", None, "day first", "2025-04-03", True),
        ("03/04/2025", None, "month first", "2025-03-04", True),
        ("03/04/2025", "month first", "day first", "2025-03-04", False),
        ("03/04/2025 to 25/04/2025", "month first", "month first", "2025-04-03", False),
    ],
)
def test_the_order_comes_from_the_text_then_the_examples_then_the_language(
    text, known, usual, date, is_guess
):
    assert dates(text, known, usual)[0] == ("03/04/2025", date, is_guess)


@pytest.mark.parametrize(
    ("text", "first"),
    [("7 July to 18 July 2025", "2025-07-07"), ("30 December to 2 January 2026", "2025-12-30")],
)
def test_a_date_without_a_year_takes_its_neighbour_s(text, first):
    assert dates(text)[0][1] == first


def test_no_year_is_made_up():
    assert dates("See you on 7 July.") == []


@pytest.mark.parametrize(
    ("text", "spelling", "value"),
    [
        ("RM68.10", "68.10", 68.1),
        ("$1,284.50", "1284.5", 1284.5),
        ("1.284,50 €", "1284.50", 1284.5),
        ("1.284,50 €", "1.28450", 1284.5),
        ("1.284,50 €", "1.284", 1284.5),
        ("1.284,50 €", "1.284,50", 1284.5),
        ("EUR 4,224.00", "4,224.00", 4224),
        ("EUR 4,224.00", "4,224", 4224),
        ("1,234 guests", "1,234", 1234),
        ("-$1,284.50", "-1,284.50", -1284.5),
        ("4\u202f224,50 €", "4 224,50", 4224.5),
        ("CHF 4’224.50", "4'224.50", 4224.5),
        ("CHF 4’224.50", "4.2245", 4224.5),
        ("5,50 €", "550", 5.5),
        ("550 g for 5,50 €", "550", 550),
    ],
)
def test_a_number_is_converted_however_the_model_copies_it(text, spelling, value):
    assert float(numbers(text)[spelling]) == value


def test_only_whole_numbers_are_offered_for_an_integer():
    assert numbers("3 at 2.50, or 7.00", whole=True) == {"3": "3", "7": "7"}
