from datetime import date

import pytest
from babel.dates import format_date
from hypothesis import given, seed
from hypothesis import strategies as st

from pagelm import locate
from pagelm._values import (
    Conventions,
    cldr,
    conventions_of_column,
    conventions_of_examples,
    conventions_of_text,
    find_dates,
    find_times,
    read_date,
    read_time,
    typed_date,
)


def dates(text, conventions=None):
    found = find_dates(text, conventions or Conventions())
    return [f"{each.date}{'?' * each.is_guess}" for each in found]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        *((text, "2026-01-15") for text in ("15 gen 2026", "15 янв. 2026", "2026. január 15.")),
        *((text, "2026-01-15") for text in ("15 ม.ค. 2569", "15 de gener de 2026", "2026-Jan-15")),
        ("15 mrt 2026", "2026-03-15"),
        ("05/fev/2024", "2024-02-05"),
        ("6. června 2024", "2024-06-06"),
        ("3 Sept 2025", "2025-09-03"),
        ("14/03/70", "1970-03-14"),
        ("22-04-16", "2016-04-22"),
    ],
)
def test_a_date_is_the_same_in_a_text_in_a_cell_in_a_box_and_to_locate(text, day):
    line = f"Sent: {text} by post"
    assert dates(line) == [day] == [str(read_date(text).date)] == typed_date(text).values
    assert locate(day, line)[""].start == len("Sent: ")


@pytest.mark.parametrize("locale", [each for each in cldr._LOCALES.split() if each != "fa"])
def test_each_language_s_own_way_to_write_a_date_is_read(locale):
    conventions = Conventions(locale.replace("_", "-"))
    for day in (date(2025, month, 17) for month in range(1, 13)):
        for style in ("long", "medium"):
            text = format_date(day, style, locale)
            assert dates(text, conventions) == [str(day)], text


@pytest.mark.parametrize(
    "text", ["5 out of 10 in 2024", "1 SET 12.00 in 2024", "In 2024, section 5 may apply", "7 July"]
)
def test_no_month_and_no_year_is_made_up(text):
    assert dates(text) == []


def test_a_short_name_counts_in_a_text_of_its_language():
    assert dates("1 de outubro de 2025\n5 out Padaria") == ["2025-10-01", "2025-10-05"]


@pytest.mark.parametrize(
    ("text", "conventions", "first"),
    [
        ("03/04/2025", Conventions(), "2025-04-03?"),
        ("03/04/2025", Conventions("en-US"), "2025-03-04?"),
        ("03/04/2025", Conventions(order="month first"), "2025-03-04"),
        ("03/04/2025 to 25/04/2025", Conventions("en-US", order="month first"), "2025-04-03"),
        ("03/04/2025, article 11-23-42", Conventions(), "2025-04-03?"),
        ("25/03/14", Conventions(order="year first"), "2025-03-14"),
        ("25/03/14", Conventions("ja"), "2025-03-14?"),
        ("15 listopada 2025", Conventions(), "2025-11-15?"),
        ("15 listopada 2025", Conventions("hr"), "2025-10-15"),
    ],
)
def test_the_order_comes_from_the_text_then_the_examples_then_the_language(
    text, conventions, first
):
    assert dates(text, conventions)[0] == first


def test_one_wrong_example_does_not_undo_the_order_of_the_rest():
    examples = [("03/04/25", date(2025, 3, 4))] * 9 + [("05/06/25", date(2025, 6, 5))]
    assert conventions_of_examples(examples).order == "month first"
    assert conventions_of_examples(examples[-2:]).order is None


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Invoice 20 December 2025. Due 19 January", ["2025-12-20", "2026-01-19?"]),
        ("Statement of 5 January 2026\n28 Dec 12 Elm Road", ["2026-01-05", "2025-12-28?"]),
        ("Sent 2 March 2025. Come on 9 April.", ["2025-03-02", "2025-04-09"]),
        ("Sent 5 January 2025. Due 20 September.", ["2025-01-05", "2025-09-20?"]),
        ("30 December to 2 January 2026", ["2025-12-30", "2026-01-02"]),
        ("Vom 20.12.2025, fällig am 19.01.", ["2025-12-20", "2026-01-19?"]),
        ("On 20.12.2025 we paid 4.50, not 19.01.", ["2025-12-20"]),
        ("5-9 March 2024", ["2024-03-05", "2024-03-09"]),
        ("Till 2 - 25/12/2016", ["2016-12-25"]),
        ("Season 2025\n15 Jan 17 Jan Shop", ["2025-01-15", "2025-01-17"]),
        (
            "15 Dec 2025 to 14 Jan 2026\n20 Dec Tea\n3 Jan Bus",
            ["2025-12-15", "2026-01-14", "2025-12-20", "2026-01-03"],
        ),
    ],
)
def test_a_date_without_a_year_takes_it_from_the_text(text, found):
    assert dates(text) == found


def test_locate_does_not_vouch_for_the_year_that_is_past():
    text = "Invoice 20 December 2025. Due 19 January"
    assert locate(["2026-01-19", "2025-01-19"], text) == {"/0": (30, 40), "/1": None}


def test_a_cell_takes_its_year_from_the_text_and_its_order_from_the_column():
    cells = ["12/28", "01/02", "Mon 5 Jan"]
    shown = conventions_of_column(cells, conventions_of_text("15 Dec 2025 - 14 Jan 2026"))
    found = [str(read_date(cell, shown).date) for cell in cells]
    assert found == ["2025-12-28", "2026-01-02", "2026-01-05"]
    assert read_date("12/28") is None


@pytest.mark.parametrize("text", ["Paid 3 March 2026", "3 March 2026 at the shop", "30/02/2026"])
def test_a_cell_with_more_or_less_than_a_date_is_none(text):
    assert read_date(text) is None


@pytest.mark.parametrize(
    ("text", "time"),
    [
        *((text, "14:30") for text in ("午後2時30分", "下午2点半", "오후 2시 30분", "2:30 p. m.")),
        *((text, "14:30") for text in ("2:30 م", "2:30 μ.μ.", "14.30 Uhr", "PM 2:30", "14h30")),
        *(
            (text, "20:00")
            for text in ("8 Uhr abends", "8 in the evening", "晚上8点", "8h du soir")
        ),
        *((text, "00:15") for text in ("12:15 am", "午前0時15分", "凌晨12点15分")),
    ],
)
def test_the_part_of_the_day_counts(text, time):
    assert f"{read_time(text):%H:%M}" == time
    assert locate([time, "02:30"], f"({text})") == {"/0": (1, len(text) + 1), "/1": None}


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("2:30-4:00 pm", ["14:30", "16:00"]),
        ("11:30 to 1 pm", ["11:30", "13:00"]),
        ("9:00 am - 5:00", ["09:00", "17:00"]),
        ("9:00-9:00 pm", ["09:00", "21:00"]),
        ("noon until 2:30", ["12:00", "14:30"]),
        ("午後2時30分～3時30分", ["14:30", "15:30"]),
        ("2:30-4:00", ["02:30", "04:00"]),
        ("Left 2:30, back 4 pm", ["02:30", "16:00"]),
    ],
)
def test_a_range_says_the_part_of_the_day_once(text, times):
    assert [f"{each.time:%H:%M}" for each in find_times(text)] == times


@pytest.mark.parametrize("text", ["3時間", "12.50", "3 дня", "2 amps"])
def test_a_duration_or_an_amount_is_no_time(text):
    assert find_times(text) == []


@seed(1)
@given(
    st.lists(
        st.sampled_from([*"0129/-., 年月日", "29", "2024", "0000", "Feb", " to "]), max_size=12
    )
)
def test_any_text_can_be_read(parts):
    spans = [each.span for each in find_dates("".join(parts))]
    assert [at for span in spans for at in span] == sorted(at for span in spans for at in span)
