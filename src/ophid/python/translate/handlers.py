"""`raise`, and the `except` clauses that have been seen to catch. See `runtime.catching` for tracebacks.

The catching frame may be the one that raises, or one that it is inlined into. Whatever might see a traceback
exits first: an open call, another exception, or any use of the exception but its message and its data.
"""

from __future__ import annotations

from functools import partial
from types import BuiltinFunctionType, WrapperDescriptorType
from typing import Final

from ophid.ir.emitter import Emitter
from ophid.ir.graph import Value
from ophid.ir.ops import AND, EQ, NE, OR, SGE
from ophid.ir.types import I32, I64, PTR, VOID
from ophid.python import kinds
from ophid.python.bytecode import opcodes
from ophid.python.bytecode.code import Instruction
from ophid.python.bytecode.profile import Profile
from ophid.python.cpython import fields, heaps, layout, objects
from ophid.python.cpython.native import fork, join
from ophid.python.ops import ADOPT, NEW, OBJECT
from ophid.python.passes.blueprints import TUPLE, Blueprint
from ophid.python.runtime import catching, checks
from ophid.python.runtime.places import describe_place
from ophid.python.runtime.structures import THREAD
from ophid.python.translate import classes
from ophid.python.translate.builder import Builder, Declined
from ophid.python.translate.exits import ENDURE, THROW, position_of
from ophid.python.translate.merges import consumer_of
from ophid.python.translate.suspended import must_be_real

_READS_THREAD: Final = heaps.allocating([heaps.THREAD], [])
_BUILT_IN: Final = (BuiltinFunctionType, WrapperDescriptorType)
_SEEN: Final = "a handler looked at its exception"

_trails: Final[dict[int, Blueprint]] = {}


def _new_trail(b: Builder, items: list[Value]) -> Value:
    blueprint = _trails.get(len(items))
    if blueprint is None:
        blueprint = _trails[len(items)] = Blueprint(f"trail of {len(items)}", kinds.TUPLE, _build_trail)
        blueprint.shared_maker = catching.make_trail.address, [len(items)]
        blueprint.release_order = list(range(len(items)))
    return b.new(blueprint, items)


def _build_trail(e: Emitter, items: list[Value]) -> Value:
    cells = e.slot(8 * (1 + len(items)), 8)
    for index, value in enumerate([e.fn.const(I64, len(items)), *items]):
        e.store(e.offset(cells, 8 * index), value, 8, heaps.FRAME)
    return catching.make_trail(e, cells)


def _place(b: Builder, profile: Profile, site: int) -> Value:
    return b.constant((describe_place(profile, site, THROW), profile.shadow.code))


def catch(b: Builder) -> int:
    """Where the instruction has raised. Leaves the builder in the frame that catches, and gives the site."""
    state, guess = b.describe_frame(THROW), b.guess("seen raising", "a callee raised an exception", ENDURE)
    b.exit_from(state, checks.is_undisturbed(b.ir), guess)
    pointer = catching.catch(b.ir)
    b.exit_from(state, objects.is_bound(b.ir, pointer), guess)
    return _unwind(b, b.adopt(pointer, kinds.OTHER))


def raise_(b: Builder) -> int | None:
    """Likewise for RAISE. It must be of an exception that has just been made, or of a plain class."""
    instruction, e = b.instruction, b.ir
    if instruction.name != "RAISE_VARARGS" or instruction.arg != 1 or not b.is_caught():
        return None
    exception, class_ = b.frame.slots[-1], b.frame.slots[-1].aux
    if exception.op is OBJECT:
        if type(class_) is not type or not issubclass(class_, Exception):
            return None
        shape = classes.shape_for(b, class_)
        if not all(type(shape.lookup(name)) in _BUILT_IN for name in ("__new__", "__init__")):
            return None
        classes.require_unchanged(b, shape)
        made = b.call("PyObject_CallNoArgs", PTR, [exception], heaps.MAKES_CONTAINER)
        b.throw_unless(objects.is_bound(e, made), False)
        exception = b.adopt(made, kinds.OTHER)
    elif exception.op is not ADOPT or not b.is_temporary(exception):
        return None
    else:
        pointer = b.address_of(exception)
        flags = fields.TYPE_FLAGS.load(e, fields.TYPE.load(e, pointer))
        is_exception = e.binary(
            NE, e.binary(AND, flags, b.fn.const(I64, catching.IS_EXCEPTION)), b.fn.const(I64, 0)
        )
        is_sole = e.binary(
            EQ, fields.REFERENCE_COUNT.load(e, pointer), b.fn.const(fields.REFERENCE_COUNT.type, 1)
        )
        b.guard(e.binary(AND, is_exception, is_sole), "new", "an exception was not a new one")
    b.frame.slots.pop()
    context = b.call("PyErr_GetHandledException", PTR, [], _READS_THREAD)
    unchained = fork(e, objects.is_bound(e, context))
    b.call("PyException_SetContext", VOID, [exception, context])
    join(e, [e.block, unchained])
    return _unwind(b, exception)


def _unwind(b: Builder, exception: Value) -> int:
    frame, site = b.frame, b.instruction.site
    ended: list[Value] = []
    dropped: list[Value] = []
    while frame.scope.profile.bytecode.instructions[site].handler is None:
        scope, count = frame.scope, frame.scope.profile.bytecode.local_count
        assert scope.waiting is not None
        ended += [_place(b, scope.profile, site), scope.function, *frame.slots[:count]]
        dropped += frame.slots[count:][::-1]
        frame, site = consumer_of(scope), position_of(scope.waiting).site
    bytecode = frame.scope.profile.bytecode
    handler = bytecode.instructions[site].handler
    assert handler is not None
    dropped += frame.pop(len(frame.slots) - bytecode.local_count - handler.depth)[::-1]
    dropped = [b.adopt(b.share(each), kinds.OTHER) if must_be_real(b, each) else each for each in dropped]
    b.enter(b.ir.block, frame)
    b.begin(handler.target)
    b.expect_finalisers()  # An exception may hold anything.
    earlier = _swap_handled(b, exception)
    items = [b.constant(catching.TRAIL), exception, earlier, _place(b, b.profile, site), *ended]
    frame.slots += [_new_trail(b, items), exception]
    b.let_go(dropped)
    return handler.target + 1


def _swap_handled(b: Builder, exception: Value) -> Value:
    e = b.ir
    item = e.load(PTR, e.offset(THREAD.load(e, b.fn.params[0]), layout.THREAD_HANDLED), 8, heaps.THREAD)
    earlier = e.load(PTR, item, 8, heaps.THREAD)
    e.store(item, b.share(exception), 8, heaps.THREAD)
    return b.adopt(earlier, kinds.ANYTHING)


def pop_except(b: Builder) -> list[Value]:
    trail = b.frame.slots[-1]
    if trail.op is NEW:
        earlier = trail.args[catching.EARLIER]
    else:
        item = b.ir.offset(b.address_of(trail), layout.TUPLE_ITEMS + 8 * catching.EARLIER)
        earlier = b.borrow(item, heaps.IMMUTABLE, kinds.ANYTHING)
    b.release(_swap_handled(b, earlier))
    return []


def check_match(b: Builder) -> list[Value]:
    e = b.ir
    exception, wanted = b.frame.top(2)
    either = b.fn.const(I32, 0)
    for class_ in wanted.args if wanted.op is NEW and wanted.aux is TUPLE else [wanted]:
        if class_ is not wanted and b.known(class_) & kinds.TUPLE:
            b.guard(b.has_kinds(class_, kinds.OBJECT & ~kinds.TUPLE), "classes", "a tuple held a tuple")
        either = e.binary(OR, either, catching.matches(e, b.address_of(exception), b.address_of(class_)))
    b.exit_unless(
        e.binary(SGE, either, b.fn.const(I32, 0)), b.guess("class", "an exception was raised", ENDURE)
    )
    return [b.box(e.binary(NE, either, b.fn.const(I32, 0)), kinds.BOOL)]


def use_exception(b: Builder) -> bool | None:
    """For an instruction in a handler. None if it has nothing to do with the exception; False if it exits."""
    instructions, site = b.profile.bytecode.instructions, b.instruction.site
    this, previous = instructions[site], instructions[site - 1]
    is_kept = (
        _binds(instructions, site)
        and this.opcode is not opcodes.STORE_LOCAL
        and this.opcode is not opcodes.POP
    )
    if not is_kept and not _loads_exception(instructions, previous):
        return None
    result = None if is_kept else b.attempt(partial(_read, b.frame.slots[-1]))
    if result is None:
        b.exit(b.guess("looks", _SEEN, ENDURE))
        return False
    b.finish([result], this.pops)
    return True


def _binds(instructions: list[Instruction], site: int) -> bool:
    """Whether it takes the exception from the stack, after a match."""
    jump = site - (2 if instructions[site - 1].name == "NOT_TAKEN" else 1)
    return instructions[jump - 1].name == "CHECK_EXC_MATCH" and instructions[site].name != "NOT_TAKEN"


def _loads_exception(instructions: list[Instruction], load: Instruction) -> bool:
    if load.opcode is not opcodes.LOAD_LOCAL and load.opcode is not opcodes.TAKE_LOCAL:
        return False
    return any(
        each.opcode is opcodes.STORE_LOCAL and each.arg == load.arg and _binds(instructions, each.site)
        for each in instructions
    )


def _read(exception: Value, b: Builder) -> Value:
    instruction, e, pointer = b.instruction, b.ir, b.address_of(exception)
    callees = b.frame.top(3)[:2] if instruction.opcode is opcodes.CALL and instruction.arg == 1 else []
    if b.empty() in callees and b.constant(type) in callees:
        return b.own(fields.TYPE.load(e, pointer))
    if b.empty() in callees and b.constant(str) in callees:
        found = catching.message(e, pointer)
    elif instruction.opcode is opcodes.LOAD_ATTR:
        found = catching.attribute(e, pointer, b.address_of(b.constant(instruction.value)))
    else:
        raise Declined
    b.guard_done(objects.is_bound(e, found), "plain", _SEEN)
    return b.adopt(found)
