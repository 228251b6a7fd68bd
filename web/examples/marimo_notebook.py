# marimo export html-wasm marimo_notebook.py --output site --mode run
import marimo

app = marimo.App()


@app.cell
async def _():
    import micropip

    # The address is that of `pagelm serve`. Change it to that of your own pagelm site.
    await micropip.install("http://localhost:8000/pagelm-0.1.0-py3-none-any.whl")
    import pagelm.notebook

    await pagelm.notebook.connect()
    return (pagelm,)


@app.cell
async def _(pagelm):
    from dataclasses import dataclass

    @dataclass
    class Bill:
        vendor: str
        total: float

    # Where the browser has no model, this downloads the site's: some hundreds of megabytes.
    model = pagelm.get_model(fallback=True)
    await model.load()
    found = await model.extract_with_evidence("Harbour Cafe thanks you. Total: $12.50", Bill)
    found
    return Bill, model


@app.cell
async def _(Bill, model):
    texts = ["Pier Books, total 30.00", "Quay Bakery, total 4.20"]
    bills = [result.output async for result in model.extract_many(texts, Bill)]
    return (bills,)


@app.cell
def _(bills):
    bills
    return


if __name__ == "__main__":
    app.run()
