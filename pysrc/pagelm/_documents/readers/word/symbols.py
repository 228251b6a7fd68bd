"""Fonts that draw something else than the letter whose code they are given."""

import re

UNKNOWN = "\ufffd"
_MOVED_UP = re.compile("[\uf020-\uf0ff]")


def _from(first: int, characters: str) -> dict[int, str]:
    return dict(enumerate(characters, first))


_FONTS = {
    # Its mu is nearly always a unit's prefix, so it is the micro sign.
    "symbol": _from(0x20, " !∀#∃%&∋()∗+,-./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_")
    | _from(0x60, "‾αβχδεφγηιϕκλ\u00b5νοπθρστυϖωξψζ{|}∼")
    | _from(0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑")
    | _from(0xF1, "〉∫"),
    "wingdings": _from(0x20, " ")
    | _from(0x28, "☎✆✉✉")
    | _from(0x4A, "☺😐☹")
    | _from(0x6C, "●❍■☐☐☐☐⬧⧫◆❖⬥☒")
    | _from(0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿")
    | _from(0x9E, "·•▪○○○◉◎○▪☐")
    | _from(0xAB, "★")
    | _from(0xD8, "➢")
    | _from(0xDF, "←→↑↓")
    | _from(0xE7, "←→↑↓")
    | _from(0xEF, "⇦⇨⇧⇩")
    | _from(0xFB, "✗✓☒☑"),
    "wingdings 2": _from(0x20, " ") | _from(0x4F, "✗✓☒☑☒☒") | _from(0xA3, "☐"),
    "wingdings 3": _from(0x20, " "),
    "webdings": _from(0x20, " ") | _from(0x61, "✓") | _from(0x63, "☐") | _from(0x72, "✗"),
}


def as_drawn(text: str, font: str) -> str:
    """Word stores such a font's codes as they are, or moved up to U+F000."""
    if (drawn := _FONTS.get(font.lower())) is None:
        return _MOVED_UP.sub(UNKNOWN, text)
    codes = ((ord(each) - 0xF000 * ("\uf000" <= each <= "\uf0ff"), each) for each in text)
    return "".join(drawn.get(code, UNKNOWN) if code <= 0xFF else each for code, each in codes)
