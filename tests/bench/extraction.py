"""Times extraction with the default open model, beside plain wllama or another commit.

`python tests/bench/extraction.py RECEIPTS.jsonl`. Exits with 1 on a miss. It needs Linux.
"""

import argparse
import json
import re
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import check

ROOT = Path(__file__).resolve().parents[2]
PAGE = Path(__file__).with_name("page")
ONE_THREAD = "Object.defineProperty(navigator, 'hardwareConcurrency', { value: 1 })"
WORKS = ("The first extraction of a visit", "A later one, with the same schema", "A receipt")


def options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("receipts", type=Path, help="as docs/accuracy.md describes it")
    parser.add_argument("--against", help="a commit to compare with")
    parser.add_argument("--repeats", type=int, default=3, help="texts behind each median")
    return parser.parse_args()


def jobs_of(receipts, repeats):
    """For each of WORKS, its texts and schemas."""
    from accuracy.tuning import CASES

    short = [[f"{n}. {CASES[0].text}", CASES[0].schema] for n in range(1, repeats + 2)]
    rows = [json.loads(line) for line in receipts.read_text("utf-8").splitlines()]
    rows.sort(key=lambda row: len(row["text"]))
    middling = rows[(len(rows) - repeats) // 2 :][:repeats]
    return [short[:1], short[1:], [[row["text"], row["schema"]] for row in middling]]


@contextmanager
def served(commit):
    """The address of that commit's own server."""
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        command = [sys.executable, "serve.py", "--no-open", "--port", str(port)]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield next(m[0] for line in server.stdout if (m := re.search(r"http:\S+/", line)))
            finally:
                server.terminate()


@contextmanager
def tab_at(playwright, site, path, init_script=""):
    """A fresh browser, whose `peak_megabytes()` is then that of this page alone."""
    from browsers import Tab, launch

    with launch(playwright) as browser:
        page = browser.new_page()
        page.set_default_timeout(0)
        page.add_init_script(init_script)
        page.goto(site + path)
        tab = Tab(page, site)
        tab.peak_megabytes = lambda: _peak_megabytes(browser)
        yield tab


def _peak_megabytes(browser):
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    pages = (each["id"] for each in processes if each["type"] == "renderer")
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in pages)
    return max(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) for status in statuses) / 1000


def timed(tab, jobs):
    tab.run((PAGE / "extraction.py").read_text("utf-8"))
    tab.run("await load()")
    return [median(tab.run("await extract(*job)", job=job) for job in work) for work in jobs]


def timed_in_wllama(tab, jobs):
    tab.page.add_script_tag(path=PAGE / "wllama.js")
    tab.page.evaluate("loadWllama('baseline.gguf')")
    source = "job => extractWithWllama(...job)"
    return [median(tab.page.evaluate(source, job) for job in work) for work in jobs]


def measure(chosen):
    from playwright.sync_api import sync_playwright

    from bench.harness import Line
    from browsers import BLANK, running, site_server
    from gguf_models import GRANITE, gguf_model
    from pagelm._site.cache import cache_dir
    from pagelm._site.models import DEFAULT_MODEL, resolve

    jobs = jobs_of(chosen.receipts, chosen.repeats)
    with running(site_server()) as server, sync_playwright() as playwright:
        server.model = resolve(DEFAULT_MODEL, cache_dir() / "models")
        server.site["baseline.gguf"] = gguf_model(GRANITE)
        with tab_at(playwright, server.url, BLANK) as tab:
            ours = timed(tab, jobs)
            stop = tab.run("await time_to_stop(*job)", job=jobs[-1][0])
            longest, memory = tab.run("longest_task()"), tab.peak_megabytes()
        if commit := chosen.against:
            with served(commit) as url, tab_at(playwright, url, "examples/pyodide.html") as tab:
                earlier = timed(tab, jobs)
            for row in zip(WORKS, ours, earlier, strict=True):
                yield Line.ratio(*row, commit, 1.1)
        with tab_at(playwright, server.url, BLANK) as tab:
            plain = timed_in_wllama(tab, jobs)
        for row in zip(WORKS, ours, plain, strict=True):
            yield Line.ratio(*row, "plain wllama", 1)
        with tab_at(playwright, server.url, BLANK, ONE_THREAD) as tab:
            single = timed(tab, jobs)
        for work, *times in zip(WORKS, single, ours, strict=True):
            yield Line.ratio(f"{work}, without threads", *times, "with them", 2.5)
    yield Line("The page's peak memory", f"{memory:,.0f} MB", "", "", "1,800 MB", memory < 1800)
    yield Line("From Stop until the model is free", f"{stop:,.0f} ms", "", "", "1 s", stop < 1000)
    task = f"{longest:.0f} ms" if longest else "none"
    yield Line("Tasks over 50 ms while extracting", task, "", "", "none", not longest)


def main():
    chosen = options()
    check.enter_venv(__file__)
    check.install_browser_if_missing()

    from bench.harness import print_table

    sys.exit(not print_table(measure(chosen)))


if __name__ == "__main__":
    main()
