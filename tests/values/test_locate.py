import enum
import re
from dataclasses import dataclass
from datetime import date
from typing import Literal

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from pagelm._core.errors import InputError
from pagelm._values import locate


def quotes(output, text, **options):
    spans = locate(output, text, **options)
    return {path: span and text[span.start : span.end] for path, span in spans.items()}


@pytest.mark.parametrize(
    ("value", "text", "quote"),
    [
        ("ann lee", "😀 Dear ANN\n  Lee,", "ANN\n  Lee"),
        ("STRASSE 5", "Maße: Straße 5", "Straße 5"),
        ("José", "İ Jose\u0301!", "Jose\u0301"),
        ("O'Neil-Ray", "O’Neil–Ray", "O’Neil–Ray"),
        ("office", "the o\ufb03\xadce", "o\ufb03\xadce"),
        ("東京", "私は東京に住む", "東京"),
        ("Ann", "Anna and Ann's", "Ann"),
        ("C++", "C++17", "C++"),
        ("DE89370400440532013000", "DE89 3704 0044 0532 0130 00", "DE89 3704 0044 0532 0130 00"),
        ("+15551234567", "Call +1 (555) 123-4567.", "+1 (555) 123-4567"),
        ("1250.50", "€1.250,50", "1.250,50"),
        (12, "In 2012, 12.", "12"),
        (12, "12kg", "12"),
        (12, "USD12.00", "12.00"),
        (12, "１２個", "１２"),
        (12, "a dozen eggs", "a dozen"),
        (2, "Tea x2", "2"),
        (3, "the 3rd", "3"),
        (2, "1,2,3", "2"),
        (350, "Tea,2,350", "350"),
        ("2024-03-05", "scan_20240305.pdf", "20240305"),
        (20, "pages 10-20", "20"),
        (0.5, "take .5 mg", ".5"),
        (1234.5, "$1,234.50", "1,234.50"),
        (1234.5, "1 234,5 kr", "1 234,5"),
        (1234.5, "CHF 1'234.50", "1'234.50"),
        (123456, "₹1,23,456", "1,23,456"),
        (1500, "1.5e3", "1.5e3"),
        (1_200_000, "$1.2 million", "1.2 million"),
        (5000, "5k", "5k"),
        (0.15, "15% off", "15%"),
        (15, "15% off", "15"),
        (-5, "at −5 °C", "−5"),
        (-5, "refund -$5.00", "-$5.00"),
        (-5, "($5)", "($5)"),
        (21, "Twenty-one days", "Twenty-one"),
        (2305, "two thousand three hundred and five", "two thousand three hundred and five"),
        (2024, "on 05.03.2024", "2024"),
        ("2024-03-05", "on March 5th, 2024.", "March 5th, 2024"),
        ("2024-03-05", "the 5th of Mar. 2024", "5th of Mar. 2024"),
        ("2024-03-05", "am 5. März 2024", "5. März 2024"),
        ("2024-03-05", "05-MAR-24", "05-MAR-24"),
        ("2024-03-05", "3/5/24", "3/5/24"),
        ("2024-03-05", "05.03.2024", "05.03.2024"),
        ("2024-03-05", "2024年3月5日", "2024年3月5日"),
        ("2024-03-05", "2024-03-05T10:00", "2024-03-05"),
        ("2024-03-05", "Sent 2024-01-02. Come on 5 March.", "5 March"),
        ("5 March 2024", "2024/03/05", "2024/03/05"),
        (date(2024, 3, 5), "5 de marzo de 2024", "5 de marzo de 2024"),
        ("14:30", "at 2:30 p.m. sharp", "2:30 p.m."),
        ("2024-03-05T15:00:00Z", "5 March 2024 at 3pm", "5 March 2024 at 3pm"),
        ("2024-03-05T00:00:00Z", "5 March 2024", "5 March 2024"),
        ("राम", "विराम और राम।", "राम"),
        ("İzmir", "İZMİR ΑΘΗΝΑ", "İZMİR"),
        ("Αθήνα", "İZMİR ΑΘΗΝΑ", "ΑΘΗΝΑ"),
        ("Diyarbakır", "DİYARBAKIR", "DİYARBAKIR"),
        ("École", "L'ECOLE", "ECOLE"),
        ("Семён", "Семен", "Семен"),
        ("Oslo", "❤\ufe0fOslo", "Oslo"),
        ("ירושלים", "אני גר בירושלים", "ירושלים"),
        ("חיפה", "וּבְחֵיפָה", "חֵיפָה"),
        ("مصر", "وبمصر", "مصر"),
        ("القاهرة", "سافر للقاهرة", "للقاهرة"),
        ("محمد", "مُحَمَّدٌ", "مُحَمَّدٌ"),
        ("agreement", "the agree-\r\n  ment is", "agree-\r\n  ment"),
        ("well-known", "well-\nknown", "well-\nknown"),
        ("5 Elm Road, Leeds.", "5 Elm Road\nLeeds\nTel", "5 Elm Road\nLeeds"),
        ("0312345678", "０３－１２３４－５６７８", "０３－１２３４－５６７８"),
        (1200, "１，２００円 3.5万", "１，２００"),
        (35000, "１，２００円 3.5万", "3.5万"),
        (200, "有100，200和300", "200"),
        (1234.5, "١٬٢٣٤٫٥", "١٬٢٣٤٫٥"),
        (120_000_000, "約1億2,000万円", "1億2,000万"),
        (25_000_000, "2千5百万", "2千5百万"),
        (35000, "3만 5000원", "3만 5000"),
        (1_500_000_000_000, "1.5万亿元", "1.5万亿"),
        (30_105, "三万零一百零五元", "三万零一百零五"),
        (15, "十五个", "十五"),
        (250_000, "₹2.5 lakh", "2.5 lakh"),
        (5, "TOTAL Ksh5.00", "5.00"),
        ("2021-06-14", "14 Jun 21", "14 Jun 21"),
        ("2021-06-14", "June 14, '21", "June 14, '21"),
        ("2021-06-14", "14JUN21", "14JUN21"),
        ("2021-06-14", "Jun-14-21", "Jun-14-21"),
        ("2021-06-14", "21/06/14", "21/06/14"),
        ("2021-06-14", "令和３年６月１４日", "令和３年６月１４日"),
        ("2021-06-14", "14 июня 2021 г.", "14 июня 2021"),
        ("2021-06-14", "In 2021, on 14 June 30 came", "14 June"),
        ("14:30", "１４時３０分", "１４時３０分"),
        ("2024-04-05", "5 NİSAN 2024", "5 NİSAN 2024"),
        ("2024-03-05", "5 ΜΑΡΤΙΟΥ 2024", "5 ΜΑΡΤΙΟΥ 2024"),
        ("2024-02-05", "5 FEVRIER 2024", "5 FEVRIER 2024"),
        ("2024-03-21", "the twenty-first day of March, 2024", "twenty-first day of March, 2024"),
        ("2024-03-25", "于二〇二四年三月二十五日", "二〇二四年三月二十五日"),
        ("2024-03-04", "on 4, 5, 6 and 7 March 2024", "4"),
        *(("2024-03", month, month) for month in ("March 2024", "03/2024", "2024年3月")),
        ("2024-03-05T10:00:00Z", "5.3.2024 10:00\n5.3.2024 11:00", "5.3.2024 10:00"),
        (35000, "卖3万5", "3万5"),
        (1200, "人民币壹仟贰佰元整", "壹仟贰佰"),
        (2.5, "2½ cups", "2½"),
        (-1205.5, "Fee 1,205.50-\n", "1,205.50-"),
        (-1200, "▲１，２００円", "▲１，２００"),
    ],
)
def test_a_value_is_found_however_it_is_spelled(value, text, quote):
    assert quotes(value, text) == {"": quote}


@pytest.mark.parametrize(
    ("value", "text"),
    [
        *((12, text) for text in ("2012", "120", "12.5", "0.12", "1,012", "A12", "1.12.3", "1 2")),
        *(("12", text) for text in ("2012", "12.5", "3.12", "12,000", "1 2")),
        (5, "at -5 °C"),
        (-5, "5 and 3-5"),
        (1, "someone won"),
        (20, "twenty-one"),
        (3, "2024-03-05 at 3:15"),
        (125, "0.125"),
        ("Ann", "Anna planned"),
        ("Jose", "Jose\u0301"),
        ("s", "ß"),
        ("", "text"),
        (" ", "a b"),
        ("2024-03-05", "5 March 2023, or in 2024"),
        ("2024-03-05", "15 March 2024"),
        ("2024-03-20", "March 2024"),
        ("2024-03-05", "5 March"),
        ("2024-03-05T16:00:00Z", "5 March 2024 at 3pm"),
        *(("राम", text) for text in ("विराम", "रामायण", "श्रीराम")),
        ("ராம", "விராம"),
        ("ment", "agree\xadment"),
        ("שלים", "ירושלים"),
        ("Muller", "MÜLLER"),
        ("Ann Lee", "Ann, Lee and Bo"),
        ("resign", "re-sign"),
        ("15 kg of rice", "1.5 kg of rice"),
        ("-5 degrees at noon", "5 degrees at noon"),
        ("5551234567", "555 123\n\nx 4567 or 15551234567"),
        (5000, "3万5000"),
        (1, "一般"),
        ("2021-06-14", "14 Jun 21:30"),
        ("2021-06-14", "14 Jun 21.50"),
        ("2024-03-07", "5-9 March 2024"),
        ("2019-03-05", "March 5-19, 2024"),
        ("2024-12-28", "28 Dec - 3 Jan 2024"),
        ("2024-03-01", "the twenty-first of March 2024"),
        ("2024-03", "March 2023, May 2024"),
        (0.5, "2½ cups"),
        (-5, "5.00-6.00"),
    ],
)
def test_a_value_that_is_not_there_is_none(value, text):
    assert locate(value, text) == {"": None}


class Mood(enum.StrEnum):
    GLAD = "glad"


@dataclass
class Note:
    who: str
    mood: Mood
    level: Literal[1, 2] | None
    urgent: bool


def test_judgements_are_left_out():
    note = Note("Ann", Mood.GLAD, 2, True)
    assert locate({"a/b": [note], "mood": Mood.GLAD, "no": None}, "Ann") == {"/a~1b/0/who": (0, 3)}
    plain = {"who": "Bo", "mood": "glad", "level": 2, "urgent": True}
    assert list(locate(plain, "Ann")) == ["/who", "/mood", "/level"]
    assert locate(plain, "Ann", schema=Note) == {"/who": None}


def test_a_repeated_value_is_taken_from_its_own_record():
    rows = [{"name": name, "count": 2} for name in ("Tea", "Coffee", "Tea")]
    spans = locate(rows, "Tea 2\nCoffee 2\nTea 2")
    assert [span.start for span in spans.values()] == [0, 4, 6, 13, 15, 19]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        *(
            (text, "2024-03-05", "2024-03-19")
            for text in (
                *("5-19 March 2024", "March 5–19, 2024", "March 5-19, 2024", "5 - 19 Mar 24"),
                *("from the 5th to the 19th of March 2024", "vom 5. bis 19. März 2024"),
                *("du 5 au 19 mars 2024", "5.-19.3.2024", "05.03.-19.03.2024", "5-19/03/2024"),
                *("2024年3月5日～19日", "Tue 5 - Tue 19 March 2024"),
                "from Tuesday, 5 March to Tuesday, 19 March 2024",
            )
        ),
        ("28 Dec - 3 Jan 2024", "2023-12-28", "2024-01-03"),
        ("2023年12月28日至1月3日", "2023-12-28", "2024-01-03"),
    ],
)
def test_both_ends_of_a_range_are_found(text, first, last):
    start, end = locate([first, last], text).values()
    assert start.end <= end.start


@pytest.mark.parametrize(
    "text",
    [
        "Mia lives in <Oslo>. Tom lives in <Oslo>.",
        "In <Oslo> lives Mia. In <Oslo> lives Tom.",
        "Mia, of <Oslo>, Tom, who is also of <Oslo>",
        "Oslo staff. Mia is 30. She is in <Oslo>. Tom is 40. He is in <Oslo>. Oslo is cold.",
        "Name: Mia\nAge: 30\nCity: <Oslo>\nName: Tom\nAge: 40\nCity: <Oslo>",
        "City: <Oslo>\nAge: 30\nName: Mia\nCity: <Oslo>\nAge: 40\nName: Tom",
        "Tom Bergen\nMia <Oslo>\nAnn Oslo\nTom <Oslo>",
        "Mia住在<Oslo>。Tom住在<Oslo>。",
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_each_record_gets_its_own_occurrence(text, order):
    marked = [text.index("<"), text.rindex("<") - 2]
    people = [{"name": name, "home": {"city": "Oslo"}} for name in ("Mia", "Tom")]
    spans = locate(people[::order], text.replace("<", "").replace(">", ""))
    assert [spans[f"/{n}/home/city"].start for n in (0, 1)] == marked[::order]


@pytest.mark.parametrize("order", [1, -1])
def test_records_under_keys_get_their_own_occurrences_too(order):
    people = [
        ("buyer", {"name": "Mia", "city": "Oslo"}),
        ("seller", {"name": "Tom", "city": "Oslo"}),
    ]
    spans = locate(dict(people[::order]), "Mia lives in Oslo. Tom lives in Oslo.")
    assert (spans["/buyer/city"].start, spans["/seller/city"].start) == (13, 32)


def test_an_occurrence_is_shared_only_where_the_text_shares_it():
    people = [{"name": name, "city": "Oslo"} for name in ("Mia", "Tom", "Ann")]
    spans = locate(people, "Mia and Tom live in Oslo. Ann lives in Oslo.")
    assert [spans[f"/{n}/city"].start for n in range(3)] == [20, 20, 39]
    assert locate({"from": "Oslo", "to": "Oslo"}, "Oslo to Oslo") == {
        "/from": (0, 4),
        "/to": (8, 12),
    }


@seed(1)
@given(
    st.lists(st.tuples(st.sampled_from(["Tea", "Bun"]), st.integers(1, 3), st.integers(1, 3))),
    st.sampled_from([" | ", "\n"]),
)
def test_every_cell_of_a_table_is_placed_exactly(rows, between):
    text = "\n".join(between.join(map(str, row)) for row in rows)
    spans = locate([dict(zip("abc", row, strict=True)) for row in rows], text)
    assert list(spans.values()) == [cell.span() for cell in re.finditer(r"\w+", text)]


def test_many_values_are_found_as_a_few_are():
    lines = [(f"Ann{n} é", f"Tel({n:03}) 555-{n:04}") for n in range(250)]
    output = [[f"ANN{n} É", f"{n:03}555{n:04}", f"Bo{n}"] for n in range(250)]
    found = quotes(output, "\n".join(map(" ".join, lines)))
    assert list(found.values()) == [each for a, b in lines for each in (a, b[3:], None)]


def test_many_long_values_that_begin_alike_are_told_apart():
    links = [f"https://example.org/{'long/' * (10 + n % 2 * 10)}{n}" for n in range(250)]
    assert list(quotes([*links, links[0] + "0"], "\n".join(links)).values()) == [*links, None]


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="not bytes"):
        locate("a", b"a")
    with pytest.raises(InputError, match="object is not JSON"):
        locate(object(), "a")


@seed(1)
@given(st.text(), st.text().filter(lambda text: any(map(str.isalpha, text))), st.text())
def test_any_quotation_is_found(before, value, after):
    assert locate(value, f"{before} ({value}) {after}")[""] is not None


@seed(1)
@given(st.integers(-(10**12), 10**12), st.sampled_from(["{:.2f}", "{:,.2f}"]), st.booleans())
def test_any_amount_is_found_and_its_neighbour_is_not(cents, style, continental):
    spelled = style.format(cents / 100).translate(str.maketrans(",.", ".,") if continental else {})
    found = quotes([cents / 100, (cents + 1) / 100], f"Total: {spelled}.")
    assert found == {"/0": spelled, "/1": None}
