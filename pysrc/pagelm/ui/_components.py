"""The elements, for a page that is written in Python."""

import asyncio
import weakref
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Self

from pagelm import InputError, Model, Schema, Store, ToolCall, UnavailableError
from pagelm._browser.host import import_script

from ._base.dom import proxy, styled_root, window
from ._chat.js_tools import as_tools
from ._chat.view import ChatView
from ._extract.view import ExtractView
from ._frame.view import ElementView
from ._model.loader import page_loader
from ._model.status import StatusView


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
        """Show the component.

        Args:
            target: A CSS selector or an element, to which the component is added. A target that
                is itself the component's element is taken over, and its attributes stand in for
                the options that were left out.

        Returns:
            The component itself.

        Raises:
            InputError: No element matches `target`.
            UnavailableError: This script runs in a worker, which has no page.

        Example:
            >>> component = Chat().mount("#box")
        """
        parent = _place(target)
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
        """Take the component off the page, abort its work and free what it holds.

        Example:
            >>> component.remove()
        """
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


def _place(target: Any) -> Any:
    if not hasattr(window, "document"):
        raise UnavailableError(
            "Components need the page.", advice="Run this script outside the worker."
        )
    parent = window.document.querySelector(target) if isinstance(target, str) else target
    if not hasattr(parent, "appendChild"):
        raise InputError(f"No element matches {target!r}, so there is nowhere to mount.")
    return parent


async def _define_elements() -> None:
    """Only a defined element hears of its removal, and this page has no pagelm.js to define it."""
    import pyodide_js

    module = await asyncio.shield(import_script("elements"))
    module.defineElements(window.Promise.resolve.bind(window.Promise, pyodide_js))


class Chat(_Component):
    """A chat with streamed answers, tools and approvals.

    Args:
        system: The system prompt.
        tools: The functions that the model may call.
        conversation: An id under which the chat is kept. Without one it ends with the component.
        store: Where it is kept; by default the page's IndexedDB.
        model: A model of your own. Without one, the component shares the page's.
        fallback: The open model to offer for the page's model, as `get_model()` takes it.
        preview: A plain or async function that is given a `ToolCall` which waits for approval, and
            returns text for its card, such as the record that an id stands for, or None.

    Raises:
        SchemaError: One of the tools cannot be described to a model.

    Example:
        >>> chat = Chat(system="Take bookings.", tools=[book_table], fallback=True).mount("#box")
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
        preview: Callable[[ToolCall], Awaitable[str | None] | str | None] | None = None,
    ) -> None:
        super().__init__(
            preview=preview,
            system=system,
            tools=None if tools is None else as_tools(tools),
            conversation=conversation,
            store=store,
            model=model,
            fallback=fallback,
        )

    @property
    def tools(self) -> tuple[Callable[..., Any], ...]:
        """The tools. Setting them takes effect from the next turn on."""
        return tuple(self._options["tools"] or ())

    @tools.setter
    def tools(self, tools: Iterable[Callable[..., Any]]) -> None:
        self._configure("tools", as_tools(tools))

    @property
    def conversation(self) -> str | None:
        """The id that was given in Python. Setting it stops the turn and opens that chat."""
        id: str | None = self._options["conversation"]
        return id

    @conversation.setter
    def conversation(self, id: str | None) -> None:
        self._configure("conversation", id)

    @property
    def text(self) -> str:
        """What the visitor has typed and not sent. It can be set once the chat is mounted."""
        return self._view.text if isinstance(self._view, ChatView) else ""

    @text.setter
    def text(self, text: str) -> None:
        if not isinstance(self._view, ChatView):
            raise InputError("There is no text box yet.", advice="Call mount() first.")
        self._view.text = text

    def focus(self) -> None:
        """Put the cursor in the text box.

        Example:
            >>> Chat().mount("#box").focus()
        """
        if self._view:
            self._view["input"].focus()

    async def stop(self) -> None:
        """Stop the turn, as the button does, and wait until it has let go of the conversation.

        Example:
            >>> await component.stop()
        """
        if self._view:
            await self._view.settle()


class Extract(_Component):
    """A text box that takes documents too, and a record of `schema` that fills in from it.

    Args:
        schema: Anything that `Model.extract()` takes as a schema.
        system: The system prompt.
        multiple: Whether to find every such record, such as the rows of a table.
        examples: Pairs of another text and its right value, as `Model.extract()` takes them.
        model: A model of your own. Without one, the component shares the page's.
        fallback: The open model to offer for the page's model, as `get_model()` takes it.

    Raises:
        SchemaError: The schema cannot be used.

    Example:
        >>> component = Extract(Booking, fallback=True).mount("#box")
        >>> component.text = "A table for four, for Ada."
    """

    _view_class = ExtractView

    def __init__(
        self,
        schema: Any = None,
        *,
        system: str | None = None,
        multiple: bool | None = None,
        examples: Iterable[tuple[str, Any]] = (),
        model: Model | None = None,
        fallback: Any = None,
    ) -> None:
        super().__init__(
            schema=None if schema is None else Schema(schema),
            system=system,
            multiple=multiple,
            examples=tuple(examples),
            model=model,
            fallback=fallback,
        )

    @property
    def schema(self) -> Schema | None:
        """The schema that was given in Python. Setting it marks the record as outdated."""
        schema: Schema | None = self._options["schema"]
        return schema

    @schema.setter
    def schema(self, schema: Any) -> None:
        self._configure("schema", None if schema is None else Schema(schema))

    @property
    def multiple(self) -> bool:
        """Whether every record is looked for. Setting it marks the record as outdated."""
        return bool(self._options["multiple"])

    @multiple.setter
    def multiple(self, multiple: bool) -> None:
        self._configure("multiple", multiple)

    @property
    def examples(self) -> Iterable[tuple[str, Any]]:
        """The examples. Setting them marks the record as outdated."""
        return tuple(self._options["examples"])

    @examples.setter
    def examples(self, examples: Iterable[tuple[str, Any]]) -> None:
        self._configure("examples", tuple(examples))

    def run(self) -> None:
        """Begin to extract, as the button does. The element's events tell how it ends.

        Example:
            >>> component = Extract(Bill).mount("#box")
            >>> component.text = "Harbour Cafe thanks you. Total: $12.50"
            >>> component.run()
        """
        if isinstance(self._view, ExtractView):
            self._view.act(self._view.on_run())

    @property
    def text(self) -> str:
        """What the box holds, once the component is mounted. Setting it clears the record.

        A `Document` stays one, and shows its pages, until the visitor edits it.
        """
        return self._view.text if isinstance(self._view, ExtractView) else ""

    @text.setter
    def text(self, text: str) -> None:
        if not isinstance(self._view, ExtractView):
            raise InputError("There is no text box yet.", advice="Call mount() first.")
        self._view.text = text


class ModelBar:
    """One bar that names the page's model, offers its download and lets the visitor change it.

    Components that are mounted after it leave out their own line about the model.

    Args:
        fallback: The open model to offer, as `get_model()` takes it.
        servers: Whether to offer a server on the visitor's machine too, beside the open model.

    Example:
        >>> ModelBar(fallback=True).mount("header")
    """

    def __init__(self, *, fallback: Any = None, servers: bool = False) -> None:
        self._servers = servers
        self._fallback = fallback
        self._view: StatusView | None = None

    @property
    def element(self) -> Any:
        """The DOM element, whose `data-state` is `PageModel.state`. None until it is mounted."""
        return self._view.root.parentNode.host if self._view else None

    def mount(self, target: Any) -> Self:
        """Show the bar.

        Args:
            target: A CSS selector or an element, to which the bar is added. A target with the
                attribute `data-pagelm-status` becomes the bar, and loses what it held.

        Returns:
            The bar itself.

        Raises:
            InputError: No element matches `target`.
            UnavailableError: This script runs in a worker, which has no page.

        Example:
            >>> bar = ModelBar(fallback=True).mount("header")
        """
        element = _place(target)
        self.remove()
        if not element.hasAttribute("data-pagelm-status"):
            element = element.appendChild(window.document.createElement("div"))
            element.dataset.pagelmStatus = ""
        element.replaceChildren()
        root = element.shadowRoot or styled_root(element)
        root.innerHTML = "<div></div>"
        loader = page_loader()
        loader.offer(self._fallback)
        self._view = StatusView(root.firstChild, loader, host=element, servers=self._servers)
        return self

    def remove(self) -> None:
        """Take the bar off the page.

        Example:
            >>> bar.remove()
        """
        if view := self._view:
            self.element.remove()
            self._view = None
            view.close()
