"""The engine and the languages of text recognition, from the Tesseract.js project."""

import gzip
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pagelm._core.errors import InputError
from pagelm._site.cache import Progress, cached, key_of
from pagelm._site.vendor import npm_install

FOLDER = "tesseract/"
_ENGINE = {"tesseract.js-core": "7.0.0"}
_BUILD = "tesseract.js-core/tesseract-core-simd-lstm"
_DATA, _DATA_VERSION = "@tesseract.js-data/", "1.0.0"
# A language's tag, and Tesseract's name for it.
_CODES = dict(
    each.split(":")
    for each in """
    af:afr am:amh ar:ara az:aze be:bel bg:bul bn:ben bs:bos ca:cat cs:ces cy:cym da:dan de:deu
    el:ell en:eng es:spa et:est eu:eus fa:fas fi:fin fr:fra ga:gle gl:glg gu:guj he:heb hi:hin
    hr:hrv hu:hun id:ind is:isl it:ita ja:jpn ka:kat kk:kaz km:khm kn:kan ko:kor lo:lao lt:lit
    lv:lav mk:mkd ml:mal mr:mar ms:msa mt:mlt my:mya nb:nor ne:nep nl:nld no:nor pa:pan pl:pol
    pt:por ro:ron ru:rus si:sin sk:slk sl:slv sq:sqi sr:srp sv:swe sw:swa ta:tam te:tel th:tha
    tr:tur uk:ukr ur:urd uz:uzb vi:vie zh:chi_sim zh-hant:chi_tra
    """.split()  # noqa: SIM905
)


def recognition_files(
    tags: Iterable[str], on_progress: Progress
) -> tuple[dict[str, Path], dict[str, Any]]:
    """The site's files by their URLs, and the manifest's entry. English is always among them."""
    engine = _engine(on_progress)
    files = {FOLDER + "core.js": engine / "core.js"}

    def add(name: str, file: Path) -> dict[str, Any]:
        # Named .gz, some file servers would have the browser unzip it first.
        files[url := f"{FOLDER}{name}.bin"] = file
        return {"url": url, "size": file.stat().st_size}

    languages = {}
    for tag, code in _codes_of(tags).items():
        package = _DATA + code
        modules = npm_install({package: _DATA_VERSION}, on_progress)
        data = modules / f"{package}/4.0.0_best_int/{code}.traineddata.gz"
        languages[tag] = {"code": code, **add(code, data)}
    return files, {"engine": add("core", engine / "core.bin"), "languages": languages}


def npm_packages(tags: Iterable[str]) -> list[dict[str, str]]:
    """Each installation that those files come from."""
    return [_ENGINE, *({_DATA + code: _DATA_VERSION} for code in _codes_of(tags).values())]


def _codes_of(tags: Iterable[str]) -> dict[str, str]:
    try:
        return {tag: _CODES[tag] for tag in map(str.lower, (*tags, "en"))}
    except KeyError as error:
        message = f"--language takes one of {', '.join(_CODES)}, and not {error.args[0]}."
        raise InputError(message) from None


def _engine(on_progress: Progress) -> Path:
    def fill(folder: Path) -> None:
        modules = npm_install(_ENGINE, on_progress)
        script = (modules / f"{_BUILD}.js").read_bytes()
        (folder / "core.js").write_bytes(script + b"\nexport default TesseractCore;\n")
        wasm = (modules / f"{_BUILD}.wasm").read_bytes()
        (folder / "core.bin").write_bytes(gzip.compress(wasm, mtime=0))

    return cached("recognition", key_of(_ENGINE, Path(__file__).read_bytes()), fill)
