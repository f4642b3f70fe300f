"""Whether a debugger, a profiler or a coverage tool is at work. While one is, CPython runs everything."""

from ophid.ir.graph import Value
from ophid.ir.ops import OR, ZEXT
from ophid.ir.types import I32, I64
from ophid.python.cpython import layout, monitoring
from ophid.python.runtime.writer import Writer


def is_watched(w: Writer, thread: Value) -> Value:
    """A word that is not zero if so."""
    e = w.e
    found = e.pure(ZEXT, I64, [e.load(I32, e.offset(thread, layout.THREAD_TRACING), 4)])
    for offset in layout.THREAD_PROFILE_FUNCTION, layout.THREAD_TRACE_FUNCTION:
        found = w.apply(OR, found, w.read(e.offset(thread, offset), 0, I64))
    if monitoring.HAS_MONITORING:
        # A tool may ask for the events of one code object, which no global version shows. But it has a name.
        names = e.offset(w.read(e.offset(thread, layout.THREAD_INTERPRETER)), monitoring.tool_names_offset())
        for tool in range(monitoring.TOOL_COUNT):
            found = w.apply(OR, found, w.read(names, tool, I64))
    return found
