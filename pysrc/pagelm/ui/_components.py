"""The elements, for a page that is written in Python."""

import asyncio
import weakref
from collections.abc import Callable, Iterable
from typing import Any, Self

from pagelm import InputError, Model, Schema, Store, UnavailableError
from pagelm._browser.host import import_script

from ._base.dom import proxy, window
from ._chat.js_tools import as_tools
from ._chat.view import ChatView
from ._extract.view import ExtractView
from ._frame.view import ElementView


class _Component:
    _view_class: type[ElementView]

    def __init__(self, **options: Any) -> None:
        self._options = options
        self._view: ElementView | None = None
        self._attach: Any = None

    @property
    def element(self) -> Any:
        """The DOM element, on which events are heard. None until it is mounted."""
        return self._view.element if self._view else None

    def mount(self, target: Any) -> Self:
        """Show the component inside `target`, a CSS selector or an element.

        A target that is itself the component's element is taken over, and its attributes stand in
        for the options that were left out.
        """
        if not hasattr(window, "document"):
            raise UnavailableError(
                "Components need the page.", advice="Run this script outside the worker."
            )
        parent = window.document.querySelector(target) if isinstance(target, str) else target
        if not hasattr(parent, "appendChild"):
            raise InputError(f"No element matches {target!r}, so there is nowhere to mount.")
        self.remove()
        name = f"pagelm-{self._view_class.kind}"
        own = getattr(parent, "localName", None) == name
        element = parent if own else window.document.createElement(name)
        self._attach = element._attach = proxy(self._attacher())
        self._attach(element)
        if not own:
            parent.appendChild(element)
        if self._view and not window.customElements.get(name):
            self._view.spawn(_define_elements())
        return self

    def remove(self) -> None:
        """Take the component off the page, abort its work and free what it holds."""
        if view := self._view:
            self._view = None
            if getattr(view.element, "_attach", None) == self._attach:  # it was not taken over
                del view.element._attach
                view.close()
                view.element.remove()
            self._attach.destroy()

    def _attacher(self) -> Callable[[Any], None]:
        """What brings the element to life, also when it is put back after a removal.

        It must not lead back to the element: no collector frees a cycle through both languages.
        """
        view_class, options, owner = self._view_class, self._options, weakref.ref(self)

        def attach(element: Any) -> None:
            view = view_class(element, options)
            if component := owner():
                component._view = view

        return attach

    def _configure(self, name: str, value: Any) -> None:
        self._options[name] = value
        if self._view and not self._view.closed:
            self._view.configure(name, value)


async def _define_elements() -> None:
    """Only a defined element hears of its removal, and this page has no pagelm.js to define it."""
    import pyodide_js

    module = await asyncio.shield(import_script("elements"))
    module.defineElements(window.Promise.resolve.bind(window.Promise, pyodide_js))


class Chat(_Component):
    """A chat with streamed answers, tools and approvals.

    With a `conversation` id it is kept in `store`, by default the page's IndexedDB. Without
    `model`, it shares the page's model, whose open model is `fallback`.
    """

    _view_class = ChatView

    def __init__(
        self,
        *,
        system: str | None = None,
        tools: Iterable[Callable[..., Any]] | None = None,
        conversation: str | None = None,
        store: Store | None = None,
        model: Model | None = None,
        fallback: Any = None,
    ) -> None:
        super().__init__(
            system=system,
            tools=None if tools is None else as_tools(tools),
            conversation=conversation,
            store=store,
            model=model,
            fallback=fallback,
        )

    @property
    def tools(self) -> tuple[Callable[..., Any], ...]:
        return tuple(self._options["tools"] or ())

    @tools.setter
    def tools(self, tools: Iterable[Callable[..., Any]]) -> None:
        self._configure("tools", as_tools(tools))


class Extract(_Component):
    """A text box, and a record of `schema` that fills in from it.

    With `multiple`, it finds every such record in a text of any length.
    """

    _view_class = ExtractView

    def __init__(
        self,
        schema: Any = None,
        *,
        system: str | None = None,
        multiple: bool | None = None,
        model: Model | None = None,
        fallback: Any = None,
    ) -> None:
        super().__init__(
            schema=None if schema is None else Schema(schema),
            system=system,
            multiple=multiple,
            model=model,
            fallback=fallback,
        )
