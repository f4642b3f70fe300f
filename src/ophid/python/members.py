"""The Python functions that something stands for: itself, what it wraps, or its members."""

from functools import cached_property, partial, partialmethod
from types import FunctionType, MethodType, ModuleType

_WRAPPERS: list[tuple[type | tuple[type, ...], tuple[str, ...]]] = [
    ((MethodType, staticmethod, classmethod), ("__func__",)),
    (property, ("fget", "fset", "fdel")),
    ((cached_property, partial, partialmethod), ("func",)),
]


def functions_in(target: object) -> list[FunctionType]:
    """Members are judged by their types alone, since a proxy may run code for any attribute."""
    found: list[FunctionType] = []
    seen: dict[int, object] = {}
    pending = [target]
    while pending:
        each = pending.pop()
        if id(each) in seen:
            continue
        seen[id(each)] = each
        if issubclass(type(each), FunctionType) and isinstance(each, FunctionType):
            found.append(each)
        pending += reversed(_parts(each, each is target))
    return found


def _parts(each: object, is_target: bool) -> list[object]:
    kind = type(each)
    if issubclass(kind, ModuleType):
        members = vars(each)
        return [member for member in members.values() if is_target and _is_from(member, members["__name__"])]
    if issubclass(kind, type):
        return [member for member in vars(each).values() if not _is_foreign_class(member, each)]
    for wrapper, names in _WRAPPERS:
        if issubclass(kind, wrapper):
            return [getattr(each, name) for name in names]
    attributes = _attributes(each)
    return [attributes["__wrapped__"]] if "__wrapped__" in attributes else []


def _attributes(each: object) -> dict[str, object]:
    """Those of a callable."""
    try:
        return dict(object.__getattribute__(each, "__dict__")) if callable(each) else {}
    except AttributeError:
        return {}


def _is_from(member: object, module: object) -> bool:
    """Whether a module defined it, and did not import it."""
    if issubclass(type(member), FunctionType):
        return member.__module__ == module
    return _attributes(member).get("__module__") == module


def _is_foreign_class(member: object, owner: object) -> bool:
    if not (issubclass(type(member), type) and isinstance(member, type) and isinstance(owner, type)):
        return False
    return not member.__qualname__.startswith(f"{owner.__qualname__}.")
