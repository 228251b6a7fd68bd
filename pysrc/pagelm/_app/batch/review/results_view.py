"""The table of a batch's results, with the review of one row above it."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from pagelm._app.batch.preview import clipped
from pagelm._app.batch.row_result import AWAITING_REVIEW, RowResult, RowState
from pagelm._app.batch.saved_batch import Batch
from pagelm.ui._base.dom import js_value, paced
from pagelm.ui._base.html import Html, button, join, plural, shorten, switches, table, tag
from pagelm.ui._base.view import Action, View

from .row_view import RowView
from .shown_values import shown_value, status_badge, value_cell

PAGE = 10
_SECONDS_BETWEEN_READS = 0.15
_ORDERS = {"doubt": "Least sure first", "file": "File order"}
_LATER_ERROR = tag("span.hint", " The latest run failed")


class ResultsView(View):
    """`on_review` is called when the user has changed a row, with whether that teaches."""

    notice_id = "results-notice"

    def __init__(self, root: Any, on_review: Callable[[bool], None]) -> None:
        super().__init__(root)
        self._batch: Batch | None = None
        self._ordering = "doubt"
        self._page = 0
        self._chosen: int | None = None  # until the user picks a row, the least sure one shows
        self._shown_row: int | None = None
        self._visited: set[int] = set()
        self._stale = asyncio.Event()
        root.innerHTML = join(
            tag("div", id=self.notice_id),
            tag(
                "div.card.review",
                id="review",
                role="group",
                aria_label="Review",
                tabindex=-1,
                hidden=True,
            ),
            tag(
                "div.card.stack.panel",
                tag("div.row", tag("h3.heading", "Results"), tag("div.row.push", id="orders")),
                tag("div", id="results-table"),
                tag("div.row", id="results-pager"),
            ),
        )
        self._review = self.nest(RowView(self["review"], on_review, self._go_on, self._go_to))
        for kind in ("focusin", "pointerdown", "pointermove"):  # before the user can act on it
            self.listen(self["review"], kind, self._hold_row)
        self.spawn(self._keep_current())

    def follow(self, batch: Batch | None) -> None:
        """Show `batch` as it is now."""
        if batch is not self._batch:
            self._batch, self._page, self._shown_row = batch, 0, None
            self._chosen = self._review.row_before_reload(batch) if batch else None
            self._visited.clear()
            self._review.leave_row()
            self["review"].hidden = True
            self.show("results-table")
            self.show(self.notice_id)
        self.root.hidden = not batch
        self._stale.set()

    def focus(self) -> None:
        self["review"].focus(js_value({"preventScroll": True}))

    def upcoming(self) -> list[int]:
        """All rows, in the order in which confirming leads to them. The open one is the first.

        Updates change which rows are least sure, so each time the user gets the worst of those
        that they have not passed over.
        """
        order = self._from_the_open_row()
        if self._ordering == "doubt" and order:
            others = [index for index in self._order() if index != order[0]]
            order[1:] = sorted(others, key=self._visited.__contains__)
        return order

    def begin_again(self) -> None:
        self._page, self._chosen = 0, None
        self._visited.clear()

    def on_order(self, action: Action) -> None:
        self._ordering, self._page = action.key, 0
        self._stale.set()

    def on_turn(self, action: Action) -> None:
        self._page = max(0, self._page + int(action.key))
        self._stale.set()

    async def on_open_row(self, action: Action) -> None:
        await self._go_to(int(action.key))

    async def on_step(self, action: Action) -> None:
        if await self.finish_input() and (order := self._from_the_open_row()):
            await self._open(order[int(action.key) % len(order)], focus=False)

    async def _go_to(self, index: int) -> None:
        if await self.finish_input():
            await self._open(index)

    async def _go_on(self, after: int) -> None:
        """To the next row that has a result and is not confirmed, unless the user has moved."""
        if not await self.finish_input() or self._shown_row != after:
            return
        if (found := self._first_open(self.upcoming()[1:])) is not None:
            await self._open(found)

    async def _open(self, index: int, *, focus: bool = True) -> None:
        if batch := self._batch:
            self._visited.update(each for each in (self._chosen, index) if each is not None)
            self._chosen, self._page = index, self._order().index(index) // PAGE
            await self._show_review(batch, index)
            self._stale.set()
            if focus:
                self._review.focus()

    def _hold_row(self, _: object) -> None:
        self._chosen = self._shown_row

    def _order(self) -> Sequence[int]:
        if not self._batch:
            return []
        by_doubt = self._ordering == "doubt"
        return self._batch.standing.least_sure_first if by_doubt else range(self._batch.header.size)

    def _from_the_open_row(self) -> list[int]:
        order = self._order()
        place = order.index(self._shown_row) if self._shown_row in order else 0
        return [*order[place:], *order[:place]]

    def _first_open(self, order: Sequence[int]) -> int | None:
        states = self._batch.standing.states if self._batch else b""
        wanted = (*AWAITING_REVIEW, RowState.FAILED)
        return next((index for index in order if states[index] in wanted), None)

    async def _keep_current(self) -> None:
        while True:
            await self._stale.wait()
            self._stale.clear()
            await asyncio.wait([self.spawn(self._draw())])
            await asyncio.sleep(_SECONDS_BETWEEN_READS)

    async def _draw(self) -> None:
        if not (batch := self._batch):
            return
        order, size = self._order(), batch.header.size
        if (index := self._chosen) is None or index >= size:
            index = order[0] if (first := self._first_open(order)) is None else first
        await self._show_review(batch, index)
        page = self._page = min(self._page, (size - 1) // PAGE)
        results = await batch.results(order[page * PAGE : (page + 1) * PAGE])
        lines = [await self._line(batch, *each) async for each in paced(results.items())]
        if batch is not self._batch:
            return
        columns = {name for _, name in batch.header.columns_read}
        label = "Source" if batch.header.documents or len(columns) > 1 else columns.pop()
        whole = "Records" if batch.shape.whole_list else "output"
        headings = ["Row", "Status", label, *((*path, whole)[0] for path in batch.shape.paths)]
        self.show("orders", switches("order", _ORDERS.items(), self._ordering))
        self.show("results-table", table("Rows", headings, lines, style="rows.results"))
        self.show("results-pager", _pager(size, page))

    async def _show_review(self, batch: Batch, index: int) -> None:
        self._shown_row = index
        if (opened := await self._review.open(batch, index)) != index:
            self._chosen = self._shown_row = opened
        self["review"].hidden = False

    async def _line(self, batch: Batch, index: int, result: RowResult) -> Html:
        current = index == self._shown_row
        shape, text = batch.shape, await batch.text(index)
        label = await batch.file_name(index) or text
        opener = button(
            f"{index + 1:,}",
            "open_row",
            "link",
            index,
            aria_label=f"Review row {index + 1}",
            aria_current="true" if current else None,
        )
        if result.error and not result.has_output:
            values = [tag("td.cause", shorten(result.error, 400), colspan=len(shape.paths))]
        else:
            shown = {path: shown_value(result, path, text) for path in shape.fields} | {
                each.path: plural(len(result.kept_records(each.path)), "record")
                for each in shape.lists
                if result.has_output
            }
            values = [tag("td", value_cell(result, p, shown.get(p, ""))) for p in shape.paths]
        return tag(
            "tr.current" if current else "tr",
            tag("td", opener),
            tag("td", status_badge(result, shape), bool(result.later_error) and _LATER_ERROR),
            tag("td.origin", clipped("bdi", label)),
            values,
            data_click="open_row",
            data_key=index,
        )


def _pager(size: int, page: int) -> Html:
    first, last = page * PAGE, min((page + 1) * PAGE, size)
    return join(
        size > PAGE
        and join(
            tag("span.hint", f"{first + 1:,} to {last:,} of {size:,} rows"),
            button("Previous page", "turn", "quiet.push", -1, disabled=not page, data_repeats=True),
            button("Next page", "turn", "quiet", 1, disabled=last == size, data_repeats=True),
        )
    )
