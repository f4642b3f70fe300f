"""The runtime's native routines, compiled together on first use."""

from typing import Final

from ophid.ir.module import Module
from ophid.python.cpython.native import Routines


def routine(name: str) -> int:
    return _ROUTINES.address(name)


def _define(module: Module) -> None:
    from ophid.python.runtime import binding, driver, entry, frames, handler, open_frames, room, takeover

    frames.define_frames(module)
    handler.define_handler(module)
    open_frames.define_open_frames(module)
    binding.define_binding(module)
    room.define_stack_limits(module)
    driver.define_driver(module)
    entry.define_entry(module)
    takeover.define_takeover(module)


_ROUTINES: Final = Routines("runtime", _define)
