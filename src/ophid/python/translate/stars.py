"""Calls that pass on `*args` and `**kwargs`, as a decorator's wrapper does.

Once the wrapper is inlined, its `args` is a `new` tuple and its `kwargs` a `new` dict with nothing in it. As
long as nothing else has used that dict, the call is a plain one, and neither is ever made.
"""

from __future__ import annotations

from typing import Final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import FRAME_STATE
from ophid.ir.types import PTR
from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.cpython import api, heaps
from ophid.python.ops import NEW, OBJECT, RELEASE
from ophid.python.passes.blueprints import TUPLE, Blueprint
from ophid.python.translate.builder import Builder, Declined, Operand


def _build_dict(e: Emitter, nothing: list[Value]) -> Value:
    return api.call(e, "PyDict_New", PTR, [], heaps.ALLOCATES)


NO_KEYWORDS: Final = Blueprint("no keywords", kinds.DICT, _build_dict)


def _is_still_empty(b: Builder, value: Value) -> bool:
    """In a loop, a use that is yet to be translated could come first."""
    if value.op is not NEW or value.aux is not NO_KEYWORDS:
        return False
    scope = b.frame.scope
    if scope.profile.bytecode.loops or b.frame.holders(value) != b.frame.slots.count(value):
        return False
    return all(user.op is FRAME_STATE or user.op is RELEASE for user in value.users)


def begin_keywords(b: Builder) -> list[Value] | None:
    """The dict that `**kwargs` is about to be merged into."""
    site, instructions = b.instruction.site, b.profile.bytecode.instructions
    load = instructions[site + 1]
    if (
        b.instruction.pops
        or load.opcode is not opcodes.LOAD_LOCAL
        or instructions[site + 2].opcode is not opcodes.DICT_MERGE
    ):
        return None
    return [b.new(NO_KEYWORDS, [])] if _is_still_empty(b, b.frame.slots[load.arg]) else None


def merge_no_keywords(b: Builder) -> list[Value] | None:
    return [] if _is_still_empty(b, b.frame.slots[-1]) else None


def spread_arguments(b: Builder, operands: list[Operand]) -> list[Operand]:
    """For CALL_STAR, given what is above the callee."""
    if len(operands) > 1 and operands[1].value is not b.empty() and not _is_still_empty(b, operands[1].value):
        raise Declined
    items = operands[0].value
    if items.op is NEW and items.aux is TUPLE:
        return [b.operand(item) for item in items.args]
    if items.op is OBJECT and type(items.aux) is tuple:
        return [b.operand(b.constant(item)) for item in items.aux]
    raise Declined
