"""HTML as a browser shows it."""

import pickle

import pytest

from document_tables import tables_of
from pagelm import read_document

SPANS = "<span>Tea</span><span>2</span><span>12.50</span>"
OPTIONS = "<option>A<option selected>B<option>C"


async def read(html):
    return await read_document(html.encode(), name="a.html")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (f'<div style="display: flex">{SPANS}</div>', "Tea\t2\t12.50"),
        (f"<style>main > .r {{display:flex}}</style><main><p class=r>{SPANS}", "Tea\t2\t12.50"),
        (f'<div style="display:flex;flex-direction:column">{SPANS}</div>', "Tea\n2\n12.50"),
        (
            f'<p style="display:grid;grid-template-columns:1fr minmax(0, 1fr)">{SPANS}',
            "Tea\t2\n12.50",
        ),
        ("<ol type=a start=2><li>x<ol type=I><li value=4>y</ol><li>z", "b. x\nIV. y\nc. z"),
        ('<ol style="list-style: lower-roman inside"><li>x<li>y', "i. x\nii. y"),
        ('<ol style="list-style-type: none"><li>(a) x', "- (a) x"),
        ("<table><tfoot><tr><td>Sum<td>3<tbody><tr><td>Tea<td>3", "Tea\t3\nSum\t3"),
        (f"<style>span {{display: inline-block}}</style>{SPANS}", "Tea 2 12.50"),
        (f"<style>span {{margin-right: 1em}}</style>{SPANS}", "Tea 2 12.50"),
        ('<link rel="stylesheet" href="a.css"><i class=a>2</i><i class=b>12</i>', "2 12"),
        ('<div style="display:flex"><div><p>a<p>b</div><div>c</div></div>', "a\n\nb\n\nc"),
        ("<span>12</span><span>.50</span> <b>T</b>ea", "12.50 Tea"),
        ("100<sup>2</sup> on the 1<sup>st</sup>", "100 2 on the 1st"),
        ("<math><mn>3</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "3 1/2"),
        (f"Size <select>{OPTIONS}</select>", "Size B"),
        ("<select><optgroup><option>A<option>B</select>", "A"),
        (f"<select multiple>{OPTIONS}<option selected>D</select>", "B, D"),
        (
            "<input type=radio checked>Yes <input type=radio>No <input type=hidden value=7>",
            "☒ Yes ☐ No",
        ),
        ("<style>@media print {p {display:none}}</style><p>Seen", "Seen"),
        ("<body hidden><p style='opacity:0'>Seen<script>fadeIn()</script>", "Seen"),
        ("<font>" * 5000 + "<table><tr><td>a<td>b</table>", "a\tb"),
        ("<table><tr><td>" * 500 + "Deep", "Deep"),
        ("<table>Stray<form><tr><td>a<td>b</form></table>", "Stray\na\tb"),
    ],
    ids=lambda each: each[:40],
)
async def test_what_stands_apart_stays_apart(html, text):
    document = await read(html)
    assert (document.text, document.notes) == (text, ())


@pytest.mark.parametrize(
    ("html", "kind"),
    [
        ("<s>100</s>80", "struck-out"),
        ("<del>100</del><ins>80</ins>", "struck-out"),
        ("<style>.was {text-decoration: line-through}</style><b class=was>100</b>80", "struck-out"),
        ("<p hidden>100<p>80", "hidden"),
        ('<div style="DISPLAY : None"><div>1</div>00</div>80', "hidden"),
        (
            '<style>#a {display:none!important}</style><i id=a style="display:inline">1</i>80',
            "hidden",
        ),
        ('<i style="visibility:hidden">1</i><i style="font-size:0px">0</i>80', "hidden"),
        ('<div style="max-height:0;overflow:hidden">100</div>80', "hidden"),
        ("<table><tr hidden><td>100<tr><td>80</table>", "hidden"),
    ],
)
async def test_what_is_hidden_or_struck_out_is_left_out_with_a_note(html, kind):
    document = await read(html)
    assert (document.text, document.notes) == ("80", (f"Its {kind} text is left out.",))


async def test_headings_and_tables_are_known():
    document = await read("""<h2>Sales <i>2026</i></h2><table><tr><td><table>
        <thead><tr><th rowspan=2>Region<th colspan=2>Half<tr><th>First<th>Second</thead>
        <tr><td>North<td><td>2<tr><td colspan=2>Sum<td>3</table></table>
        <table><caption>People</caption><tr><th>Name<th>City<tr><td>Ann</table>""")
    assert tables_of(document) == [
        ("Sales 2026", ["Region", "First", "Second"], [["North", "", "2"], ["Sum", "Sum", "3"]]),
        ("People", ["Name", "City"], [["Ann", ""]]),
    ]
    assert pickle.loads(pickle.dumps(document)).tables == document.tables
