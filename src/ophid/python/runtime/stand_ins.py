"""Builtins that drain a generator, written in Python so that the loop can be compiled with the generator.

Each call that needs one gets its own copy, for its own feedback. A copy has no RESUME, so CPython hides its
frame as it does one that is still in its prologue. Like the C code, these let go of each item before they ask
for the next. Whatever is wrong with their arguments, they leave the error to the builtin.
"""

from __future__ import annotations

import builtins
from collections.abc import Callable
from math import isfinite
from types import CodeType, FunctionType
from typing import Any, Final, cast

from ophid.python.bytecode.code import Instruction
from ophid.python.bytecode.decoder import decode
from ophid.python.bytecode.dialect import CACHE_SIZES, NUMBERS
from ophid.python.bytecode.opcodes import RESUME
from ophid.python.bytecode.suspensions import MOVED
from ophid.python.cpython import layout

COMPENSATES_MORE: Final = layout.MINOR >= 14  # For integers among floats, and for complex numbers.


def _any(items: Any) -> bool:
    for item in items:
        if item:
            del item
            return True
        del item
    return False


def _all(items: Any) -> bool:
    for item in items:
        if not item:
            del item
            return False
        del item
    return True


def _next(items: Any, default: Any = None, has_default: bool = False, is_done: bool = True) -> Any:
    for item in items:
        if is_done:  # This makes it a loop, and so a way into compiled code.
            return item
    if has_default:
        return default
    raise StopIteration


def _list(items: Any) -> Any:
    result = []
    for item in items:
        result.append(item)
        del item
    return result


def _tuple(items: Any) -> Any:
    result = []
    for item in items:
        result.append(item)
        del item
    return tuple(result)


def _sorted(items: Any, key: Any = None, reverse: Any = False) -> Any:
    result = []
    for item in items:
        result.append(item)
        del item
    if key is None and reverse is False:
        result.sort()
    else:
        result.sort(key=key, reverse=reverse)
    return result


def _join(separator: Any, items: Any) -> Any:
    pieces = []
    for item in items:
        pieces.append(item)
        del item
    return str.join(separator, pieces) if type(separator) is not str else separator.join(pieces)


def _extend(target: Any, items: Any) -> None:
    for item in items:
        if type(target) is list:
            target.append(item)
        else:
            list.append(target, item)
        del item


def _set(items: Any) -> Any:
    result = set()
    for item in items:
        result.add(item)
        del item
    return result


def _dict(items: Any) -> Any:
    result, count = {}, 0
    for item in items:
        if type(item) is not tuple and (
            hasattr(type(item), "__iter__") or hasattr(type(item), "__getitem__")
        ):
            item = tuple(item)
        if type(item) is not tuple or len(item) != 2:
            return dict([(0, 0)] * count + [item])  # The error has the item's number in it.
        result[item[0]] = item[1]
        count += 1
        del item
    return result


def _extreme(
    items: Any, key: Any = None, default: Any = None, has_default: bool = False, is_max: bool = False
) -> Any:
    best = best_value = None
    is_empty = True
    for item in items:
        value = item if key is None else key(item)
        if is_empty or (value > best_value if is_max else value < best_value):
            is_empty = False
            best_value = value
            best = item
        del item, value
    if not is_empty:
        return best
    return default if has_default else max(()) if is_max else min(())


def _sum(items: Any, start: Any = 0) -> Any:
    if type(start) is not int and type(start) is not float:
        return sum(items, start)
    for item in items:
        start = start + item
        del item
    return start


def _compensated_sum(items: Any, start: Any = 0) -> Any:
    """From 3.12. It adds machine integers, and then floats with Neumaier's correction, and then anything."""
    adds_floats, error = type(start) is float, 0.0
    adds_integers = type(start) is int and -(2**63) <= start <= 2**63 - 1
    numbers: list[Any] | None = None  # Those after a complex total, which are left to the builtin.
    if not adds_floats and not adds_integers:
        return sum(items, start)
    for item in items:
        if adds_floats and (type(item) is float or (COMPENSATES_MORE and issubclass(type(item), int))):
            if type(item) is not float:
                item = int.__float__(item)
            total = start + item
            error += (start - total) + item if abs(start) >= abs(item) else (item - total) + start
            start = total
            del total
        elif adds_integers and (type(item) is int or type(item) is bool):
            start = start + item
            adds_integers = -(2**63) <= start <= 2**63 - 1 and -(2**63) <= item <= 2**63 - 1
        elif adds_floats and issubclass(type(item), int) and -(2**63) <= int.__index__(item) <= 2**63 - 1:
            start += int.__float__(item)
        elif numbers is not None and issubclass(type(item), (int, float, complex)):
            numbers.append(item)
        else:
            if adds_floats and error and isfinite(error):
                start += error
            start = (sum(numbers, start) if numbers else start) + item
            is_complex = COMPENSATES_MORE and type(start) is complex and (adds_integers or adds_floats)
            numbers = [] if is_complex else None
            adds_floats, adds_integers = adds_integers and type(start) is float, False
        del item
    if numbers:
        return sum(numbers, start)
    return start + error if adds_floats and error and isfinite(error) else start


_STAND_INS: Final[dict[str, tuple[object, Callable[..., Any]]]] = {
    "all": (all, _all),
    "any": (any, _any),
    "dict": (dict, _dict),
    "extend": (list.extend, _extend),
    "join": (str.join, _join),
    "list": (list, _list),
    "max": (max, _extreme),
    "min": (min, _extreme),
    "next": (next, _next),
    "set": (set, _set),
    "sorted": (sorted, _sorted),
    "sum": (sum, _sum if layout.MINOR < 12 else _compensated_sum),
    "tuple": (tuple, _tuple),
}
_NAMESPACE: Final = {**vars(builtins), "isfinite": isfinite, "COMPENSATES_MORE": COMPENSATES_MORE}


def make(name: str, call: Instruction, caller: CodeType) -> tuple[object, FunctionType]:
    """The builtin, and a stand-in that takes the same arguments as this call of it."""
    builtin, model = _STAND_INS[name]
    code = model.__code__
    resume = 2 * next(each.offset for each in decode(code).instructions if each.opcode is RESUME)
    blank = bytes([NUMBERS["NOP"], 0]) * (1 + CACHE_SIZES[NUMBERS["RESUME"]])
    code = code.replace(
        co_code=code.co_code[:resume] + blank + code.co_code[resume + len(blank) :],
        co_varnames=tuple([MOVED if each == "items" else each for each in code.co_varnames]),
        co_name=name,
        co_qualname=name,
        co_filename=caller.co_filename,
        co_firstlineno=call.line,
        co_linetable=b"",
    )
    defaults = model.__defaults__
    if model is _extreme:
        defaults = (None, None, "default" in cast(tuple[str, ...], call.value), name == "max")
    elif model is _next:
        defaults = (None, call.arg == 2, True)
    return builtin, FunctionType(code, _NAMESPACE, name, defaults)
