"""Whether a debugger, a profiler or a coverage tool is at work. While one is, CPython runs everything."""

import ctypes
import struct
import sys
from functools import cache
from typing import Any, Final

from ophid.ir.graph import Value
from ophid.ir.ops import OR, ZEXT
from ophid.ir.types import I32, I64
from ophid.python.cpython import layout, memory
from ophid.python.runtime.writer import Writer

_TOOL_COUNT: Final = 6
_PAGE: Final = 4096
_INTERPRETER_SIZE: Final = 128 * _PAGE  # At most.


def is_watched(w: Writer, thread: Value) -> Value:
    e = w.e
    found = e.pure(ZEXT, I64, [e.load(I32, e.offset(thread, layout.THREAD_TRACING), 4)])
    for offset in layout.THREAD_PROFILE_FUNCTION, layout.THREAD_TRACE_FUNCTION:
        found = w.apply(OR, found, w.read(e.offset(thread, offset), 0, I64))
    if hasattr(sys, "monitoring"):
        # A tool may ask for the events of one code object, which no global version shows. But it has a name.
        names = e.offset(w.read(e.offset(thread, layout.THREAD_INTERPRETER)), _tool_names_offset())
        for tool in range(_TOOL_COUNT):
            found = w.apply(OR, found, w.read(names, tool, I64))
    return w.differ(found, 0)


@cache
def _tool_names_offset() -> int:
    """The interpreter's state is too large, and changes too often, for a table of offsets."""
    monitoring: Any = vars(sys)["monitoring"]
    borrowed = [tool for tool in range(_TOOL_COUNT) if monitoring.get_tool(tool) is None][-1:]
    for tool in borrowed:
        monitoring.use_tool_id(tool, f"ophid {tool}")
    try:
        names = [monitoring.get_tool(tool) for tool in range(_TOOL_COUNT)]
        pattern = struct.pack(f"{_TOOL_COUNT}Q", *[0 if name is None else id(name) for name in names])
        interpreter = memory.read_word(memory.thread_state() + layout.THREAD_INTERPRETER)
        for start in range(0, _INTERPRETER_SIZE, _PAGE):
            found = ctypes.string_at(interpreter + start, _PAGE + len(pattern)).find(pattern)
            if found >= 0:
                return start + found
    finally:
        for tool in borrowed:
            monitoring.free_tool_id(tool)
    raise LookupError("the names of the monitoring tools are not in the interpreter's state")
