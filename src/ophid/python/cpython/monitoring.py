"""Where the interpreter keeps the names of the tools that use `sys.monitoring`."""

import ctypes
import struct
import sys
from functools import cache

from ophid.python.cpython import layout, memory

HAS_MONITORING = layout.MINOR >= 12
TOOL_COUNT = 6

_PAGE = 4096
_INTERPRETER_SIZE = 128 * _PAGE  # At most.


def has_tools() -> bool:
    return HAS_MONITORING and any(map(vars(sys)["monitoring"].get_tool, range(TOOL_COUNT)))


@cache
def tool_names_offset() -> int:
    """Or `ABSENT`. The interpreter's state is too large, and changes too often, for a table of offsets."""
    monitoring = vars(sys)["monitoring"]
    borrowed = [tool for tool in range(TOOL_COUNT) if monitoring.get_tool(tool) is None][-1:]
    for tool in borrowed:
        monitoring.use_tool_id(tool, f"ophid {tool}")
    try:
        names = [monitoring.get_tool(tool) for tool in range(TOOL_COUNT)]
        pattern = struct.pack(f"{TOOL_COUNT}Q", *[0 if name is None else id(name) for name in names])
        interpreter = memory.read_word(memory.thread_state() + layout.THREAD_INTERPRETER)
        for start in range(0, _INTERPRETER_SIZE, _PAGE):
            found = ctypes.string_at(interpreter + start, _PAGE + len(pattern)).find(pattern)
            if found >= 0:
                return start + found
    finally:
        for tool in borrowed:
            monitoring.free_tool_id(tool)
    return layout.ABSENT
