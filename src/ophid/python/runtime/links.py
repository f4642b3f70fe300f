"""The IR around an open call, which shows CPython real frames for as long as the call lasts."""

from typing import final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import ADD
from ophid.ir.types import I64, PTR, VOID
from ophid.python.cpython import api, heaps, layout
from ophid.python.runtime.natives import routine
from ophid.python.runtime.recipes import ExitTable
from ophid.python.runtime.structures import HEADER, WORD
from ophid.python.translate.exits import RUN, Position


@final
class Links:
    """For one function. Each level of inlining has an area on the stack:

        | header | the frame, with the locals | the locals as they were given |

    If the call keeps a frame, the runtime moves it to the heap, `checks.is_undisturbed` fails, and the driver
    gives the frame object and the locals, which may have been rewritten, to the next exit's frame.
    """

    def __init__(self, table: ExitTable) -> None:
        self._table = table
        self._areas: list[Value] = []

    def link(
        self, e: Emitter, chain: list[Position], function: Value, locals_: list[Value], charges: bool
    ) -> None:
        """Once for each frame, from the outermost, with the chain that ends in it. The operands are borrowed,
        and may be null.

        `charges` is for the innermost, unless the callee is a compiled function, which is given the depth.
        """
        level, position = len(chain) - 1, chain[-1]
        given = HEADER.size + layout.FRAME_SLOTS + WORD * len(locals_)
        if level == len(self._areas):
            self._areas.append(e.slot(0, WORD))
        area = self._areas[level]
        area.imm = max(area.imm, given + WORD * len(locals_))
        for index, local in enumerate(locals_):
            e.store(e.offset(area, given + WORD * index), local, WORD, heaps.FRAME)
        place = e.fn.const(PTR, self._table.place(position.profile, position.site, RUN))
        number = e.binary(ADD, e.fn.params[1], e.fn.const(I64, level + 1))
        weight = len([each for each in chain if not each.profile.bytecode.is_hidden])
        charge = e.binary(ADD, e.fn.params[1], e.fn.const(I64, weight)) if charges else e.fn.const(I64, 0)
        args = [e.fn.params[0], e.offset(area, HEADER.size), function, place, number, charge]
        api.call_pointer(e, e.fn.const(PTR, routine("link")), VOID, args)

    def unlink(self, e: Emitter, frames: int) -> None:
        """Straight after the call, whether or not it failed."""
        args = [e.fn.params[0], e.fn.const(I64, frames)]
        api.call_pointer(e, e.fn.const(PTR, routine("unlink")), VOID, args)
