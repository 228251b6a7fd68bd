"""The modules that users import, and what in them needs a docstring."""

import importlib
import inspect

MODULES = ("pagelm", "pagelm.backends", "pagelm.notebook", "pagelm.testing", "pagelm.ui")
# Their constructors take private objects, so no program can call them.
MADE_BY_PAGELM = {"pagelm.Conversation", "pagelm.Model", "pagelm.Store", "pagelm.Stream"}


def exported():
    """Yields each module with each name in its `__all__`, and that name's value."""
    for module in map(importlib.import_module, MODULES):
        yield from ((module, name, getattr(module, name)) for name in module.__all__)


def definitions():
    """Every public class, function, method and property, by its full name."""
    found = {}
    for module, name, value in exported():
        if inspect.isfunction(value) or inspect.isclass(value):
            found[f"{module.__name__}.{name}"] = value
        if inspect.isclass(value):
            found |= {f"{module.__name__}.{name}.{n}": member for n, member in _members(value)}
    return found


def _members(cls):
    """What a public base class has is described there, also where `cls` overrides it."""
    public = [base for base in cls.__mro__[1:] if not base.__name__.startswith("_")]
    for name, member in inspect.getmembers(cls):
        is_code = inspect.isfunction(member) or inspect.ismethod(member)
        is_new = not name.startswith("_") and not any(hasattr(base, name) for base in public)
        if is_new and (is_code or isinstance(member, property)):
            yield name, member
