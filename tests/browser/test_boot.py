"""How Python starts in the page: from the snapshot, without it, and when it cannot."""

import gzip

import pytest
from playwright.sync_api import Error

from browsers import PythonError, throttle

# Only the making of the snapshot imports it.
RESTORED = "import sys; 'py_compile' in sys.modules"
VALIDATES = """
    import pagelm
    schema = pagelm.Schema({"type": "string", "format": "date-time"})
    [schema.is_valid("2031-02-03T04:05:06Z"), schema.is_valid("soon")]
"""
BLOCKS = """
    import asyncio
    from pyodide.ffi import run_sync
    [run_sync(asyncio.sleep(0, "waited")), asyncio.run(asyncio.sleep(0, "ran"))]
"""
KEPT = """async () => {
  const name = (await caches.keys()).find((name) => name.startsWith("pagelm-snapshot"));
  return name ? (await (await caches.open(name)).keys()).map((request) => request.url) : [];
}"""
REPLACE_KEPT = """async (damage) => {
  const name = (await caches.keys()).find((name) => name.startsWith("pagelm-snapshot"));
  const cache = await caches.open(name);
  const [request] = await cache.keys();
  const bytes = new Uint8Array(await (await cache.match(request)).arrayBuffer());
  if (damage === "one bit") bytes[bytes.length >> 1] ^= 1;
  const content = { "one bit": bytes, truncated: bytes.subarray(0, 1 << 20) }[damage] ?? damage;
  await cache.put(request, new Response(Uint8Array.from(content)));
}"""


def kept_snapshots(page):
    """Waits until there is one."""
    wait = f"async () => {{ for (;;) {{ const k = await ({KEPT})(); if (k.length) return k; }} }}"
    return page.evaluate(wait)


@pytest.fixture
def returning(open_page):
    """Gives a tab of a profile that has been here before."""

    def returning(context=None):
        tab = open_page(context=context)
        kept_snapshots(tab.page)
        tab.reload()
        return tab

    return returning


def test_a_returning_visitor_starts_from_the_snapshot_without_downloading_it(returning):
    tab = returning()
    requested = []
    tab.page.on("request", lambda request: requested.append(request.url))

    assert tab.run(RESTORED)
    assert tab.run(VALIDATES) == [True, False]
    assert not [url for url in requested if "snapshot-" in url or "wllama" in url]


def test_run_sync_and_asyncio_run_work_from_the_snapshot(returning):
    tab = returning()

    assert tab.run(RESTORED)
    assert tab.run(BLOCKS) == ["waited", "ran"]


def test_a_browser_that_cannot_switch_stacks_starts_and_refuses_run_sync(returning, new_context):
    context = new_context()
    context.add_init_script("delete WebAssembly.Suspending; delete WebAssembly.promising")
    tab = returning(context)

    assert tab.run(RESTORED)
    with pytest.raises(PythonError, match=r"RuntimeError: .*stack switch"):
        tab.run(BLOCKS)
    assert tab.run(VALIDATES) == [True, False]


def test_boot_gives_one_interpreter_with_a_clean_main_module(open_page):
    page = open_page(boot=False).page
    same, names = page.evaluate("""async () => {
      const { boot } = await import("./pagelm.js");
      const [one, other] = await Promise.all([boot(), boot()]);
      return [one === other, one.runPython("' '.join(dir())").split(" ")];
    }""")
    assert same
    assert [name for name in names if not name.startswith("_")] == []


@pytest.mark.slow
def test_a_slow_link_starts_from_bytecode_and_keeps_the_snapshot_for_later(open_page, new_context):
    tab = open_page(boot=False, context=new_context(fast_link=False))
    throttle(tab.page, megabits=20)
    tab.page.evaluate("async () => void (await (await import('./pagelm.js')).boot())")
    assert not tab.run(RESTORED)
    assert tab.run(VALIDATES) == [True, False]

    kept_snapshots(tab.page)
    tab.reload()
    assert tab.run(RESTORED)


@pytest.mark.slow
def test_each_start_has_its_own_random_numbers_and_none_of_the_last_ones_data(returning):
    tab = returning()
    first = tab.run("import random; secret = 'typed earlier'; random.random()")
    tab.reload()

    assert tab.run(RESTORED)
    assert tab.run("import random; random.random()") != first
    assert not tab.run("'secret' in dir()")


@pytest.mark.slow
def test_the_snapshot_takes_the_visitors_time_zone(returning, new_context):
    tab = returning(new_context(timezone_id="America/New_York"))

    assert tab.run(RESTORED)
    assert tab.run("""
        import datetime, time
        summer = datetime.datetime(2031, 7, 1, 12).astimezone()
        [summer.isoformat(), summer.tzname(), time.timezone, time.altzone]
    """) == ["2031-07-01T12:00:00-04:00", "UTC-0400", 5 * 3600, 4 * 3600]


@pytest.mark.parametrize(
    "answer",
    [{"status": 404}, pytest.param({"body": b"<html>Sign in</html>"}, marks=pytest.mark.slow)],
)
def test_python_starts_normally_when_the_snapshot_is_missing_or_wrong(open_page, answer):
    tab = open_page(boot=False)
    asked = []
    tab.page.route("**/snapshot-*", lambda route: (asked.append(1), route.fulfill(**answer)))

    assert tab.run(VALIDATES) == [True, False]
    assert asked
    assert not tab.run(RESTORED)
    assert tab.page.evaluate(KEPT) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    ["one bit", "truncated", list(gzip.compress(bytes(4096)))],
    ids=["one bit", "truncated", "not a snapshot"],
)
def test_a_damaged_kept_snapshot_is_dropped(returning, damage):
    tab = returning()
    tab.page.evaluate(REPLACE_KEPT, damage)

    assert tab.run(VALIDATES) == [True, False]
    assert not tab.run(RESTORED)
    assert tab.page.evaluate(KEPT) == []


@pytest.mark.parametrize(
    "file", ["pyodide.asm.wasm", pytest.param("packages-", marks=pytest.mark.slow)]
)
def test_a_start_that_cannot_finish_names_the_file_and_can_be_tried_again(open_page, file):
    tab = open_page(boot=False)
    tab.page.route(f"**/{file}*", lambda route: route.fulfill(status=404))
    with pytest.raises(Error, match=file):
        tab.run("1")

    tab.page.unroute_all()
    assert tab.run(VALIDATES) == [True, False]


def test_unicodes_tables_are_fetched_by_the_first_pattern_that_needs_them(open_page):
    tab = open_page()
    assert not tab.run(
        "import pathlib, site; [*pathlib.Path(site.getsitepackages()[0]).glob('backrefs*')]"
    )
    verdicts = tab.run(r"""
        import pagelm
        greek = pagelm.Schema({"type": "string", "pattern": r"^\p{Script=Greek}+$"})
        [greek.is_valid("Αθήνα"), greek.is_valid("Athens")]
    """)
    assert verdicts == [True, False]


@pytest.mark.slow
def test_pydantic_is_fetched_by_its_first_import(open_page):
    tab = open_page()
    assert not tab.run("import sys; 'pydantic' in sys.modules")
    tab.page.route("**/pydantic-*", lambda route: route.abort())
    with pytest.raises(PythonError, match="ImportError: pydantic could not be fetched"):
        tab.run("import pydantic")

    tab.page.unroute_all()
    assert (
        tab.run("""
        import pagelm, pydantic
        class Point(pydantic.BaseModel):
            x: int
        repr(pagelm.Schema(Point).parse('{"x": 3}'))
    """)
        == "Point(x=3)"
    )
