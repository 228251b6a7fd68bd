"""What the rows share: a browser, a server, the peer's bundle, and a line of the report."""

import os
import statistics
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from browsers import BLANK, Tab, report
from pagelm._site.cache import program, run
from pagelm._site.vendor import npm_install

PAGE = Path(__file__).with_name("page")
PEER = {"ai": "7.1.5", "@browser-ai/core": "2.1.13", "zod": "4.6.7", "esbuild": "0.28.2"}


@dataclass(frozen=True)
class Line:
    work: str
    ours: str
    baseline: str
    result: str
    target: str
    met: bool

    @classmethod
    def ratio(cls, work, ours, baseline, name, most, unit="ms"):
        figures = f"{ours:,.0f} {unit}", f"{name}: {baseline:,.0f} {unit}"
        return cls(work, *figures, f"{ours / baseline:.3f} x", f"{most} x", ours <= most * baseline)


def print_table(lines):
    """Gives whether every target was met."""
    print("| Work | pagelm | Baseline | Result | Target, at most |\n|---|---|---|---|---|")
    all_met = True
    for line in lines:
        target = line.target if line.met else f"{line.target} (**missed**)"
        cells = (line.work, line.ours, line.baseline, line.result, target)
        print("|", " | ".join(cells), "|", flush=True)
        all_met &= line.met
    return all_met


class Bench:
    def __init__(self, browser, server, repeats):
        self.browser = browser
        self.server = server
        self.repeats = repeats

    def medians(self, *measures, warm_up=True):
        """The measures take turns, so that a change in the machine's load falls on them alike."""
        rounds = [[measure() for measure in measures] for _ in range(warm_up + self.repeats)]
        return [statistics.median(times) for times in zip(*rounds[warm_up:], strict=True)]

    @contextmanager
    def page(self):
        """A page of a fresh profile."""
        with self.browser.new_context() as context:
            context.set_default_timeout(0)
            page = context.new_page()
            page.on("pageerror", lambda error: report(f"In the page: {error}"))
            yield page

    @contextmanager
    def tab(self):
        """A page with the scripted model, the baselines and page/jobs.py."""
        with self.page() as page:
            page.goto(self.server.url + BLANK)
            page.add_script_tag(path=PAGE / "model.js")
            page.add_script_tag(content=self._baselines)
            tab = Tab(page, self.server.url)
            tab.run((PAGE / "jobs.py").read_text(encoding="utf-8"))
            yield tab

    @cached_property
    def _baselines(self):
        os.environ["NPM_CONFIG_LEGACY_PEER_DEPS"] = "true"  # The provider still names `ai` 6.
        modules = npm_install(PEER, report)
        esbuild = [program("node"), modules / "esbuild/bin/esbuild", "--log-level=error"]
        command = [*esbuild, "--bundle", "--minify", "baselines.js"]
        return run("bundle the peer", command, cwd=PAGE, NODE_PATH=str(modules))
