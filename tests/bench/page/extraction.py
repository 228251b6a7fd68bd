"""Runs in the page. `load` and `extract` use only names that every release has."""

import asyncio
import time

from pyodide.code import run_js

import pagelm

model = pagelm.get_model(backend="fallback", fallback=True, timeout=600)


async def load():
    await model.load()
    run_js("""
      globalThis.longTasks = [0];
      new PerformanceObserver((list) => longTasks.push(...list.getEntries().map((e) => e.duration)))
        .observe({ type: "longtask" });
    """)


def longest_task():
    return run_js("Math.max(...longTasks)")


async def extract(text, schema):
    started = time.monotonic()
    await model.extract(text, schema)
    return 1000 * (time.monotonic() - started)


async def time_to_stop(text, schema):
    """How much longer a tiny answer takes if a long text was cancelled just before it."""
    tiny = "Yes.", {"enum": [True]}
    await extract(*tiny)
    usual = await extract(*tiny)
    reading = asyncio.create_task(model.extract(f"Again:\n{text}", schema))
    await asyncio.sleep(1)  # Into the middle of the text.
    assert reading.cancel()
    return await extract(*tiny) - usual
