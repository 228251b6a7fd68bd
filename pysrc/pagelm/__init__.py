"""A dependable language model on the visitor's own device, for Python in the browser.

Begin with `get_model()`, which gives a `Model`. Its methods extract, classify, prompt and open a
`Conversation`. Every error that pagelm raises on purpose is a `PagelmError`.

The components are in `pagelm.ui`, and the scripted model is in `pagelm.testing`. For a server or a
model of your own see `pagelm.backends`, and for JupyterLite and marimo see `pagelm.notebook`.

Attributes:
    Event: The type of anything that a `Stream` gives. More kinds may be added.
    Part: The type of anything that a `Message` is made of.

Example:
    >>> model = pagelm.get_model(fallback=True)
    >>> await model.load()
    >>> bill = await model.extract("Harbour Cafe thanks you. Total: $12.50", Bill)
"""

from ._api.conversation import Conversation
from ._api.model import Model
from ._api.stream import Stream
from ._browser.storage.indexeddb_store import IndexedDBStore
from ._browser.storage.indexeddb_tables import IndexedDBTables
from ._core.errors import (
    BackendError,
    BusyError,
    ContextOverflowError,
    InputError,
    OutputError,
    PagelmError,
    PasswordError,
    Problem,
    SchemaError,
    StorageError,
    UnavailableError,
)
from ._core.events import (
    ApprovalNeeded,
    ContextTrimmed,
    Event,
    PartialOutput,
    Retrying,
    StepFinished,
    TextDelta,
    ToolCalled,
    ToolFinished,
)
from ._core.history.messages import Audio, Image, Message, Part, Text, ToolCall, ToolResult
from ._core.results import (
    BatchResult,
    Capabilities,
    Change,
    Classification,
    ConversationInfo,
    Extraction,
    Reply,
    SessionInfo,
    Stats,
    Timing,
    Usage,
)
from ._core.schema import Schema
from ._core.spans import Span
from ._core.tools import Tool, tool
from ._documents.document import Document, Sheet
from ._documents.recognition import RecognizedWord
from ._documents.structure import Box, Table, Word
from ._extraction.answers import Answer, Citation
from ._extraction.evaluation import Mark, Report, Score
from ._extraction.labels import has_only_choices
from ._get_model import get_model
from ._read_document import read_document
from ._runtime.store import MemoryStore, Store
from ._values import locate

__all__ = [
    "Answer",
    "ApprovalNeeded",
    "Audio",
    "BackendError",
    "BatchResult",
    "Box",
    "BusyError",
    "Capabilities",
    "Change",
    "Citation",
    "Classification",
    "ContextOverflowError",
    "ContextTrimmed",
    "Conversation",
    "ConversationInfo",
    "Document",
    "Event",
    "Extraction",
    "Image",
    "IndexedDBStore",
    "IndexedDBTables",
    "InputError",
    "Mark",
    "MemoryStore",
    "Message",
    "Model",
    "OutputError",
    "PagelmError",
    "Part",
    "PartialOutput",
    "PasswordError",
    "Problem",
    "RecognizedWord",
    "Reply",
    "Report",
    "Retrying",
    "Schema",
    "SchemaError",
    "Score",
    "SessionInfo",
    "Sheet",
    "Span",
    "Stats",
    "StepFinished",
    "StorageError",
    "Store",
    "Stream",
    "Table",
    "Text",
    "TextDelta",
    "Timing",
    "Tool",
    "ToolCall",
    "ToolCalled",
    "ToolFinished",
    "ToolResult",
    "UnavailableError",
    "Usage",
    "Word",
    "get_model",
    "has_only_choices",
    "locate",
    "read_document",
    "tool",
]
