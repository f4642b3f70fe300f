"""Which objects a pointer may point into, and who else can reach them."""

from typing import Final, final

from ophid.analysis.library import ALLOCATES, FREES, library_kind
from ophid.analysis.places import Place
from ophid.ir import ops
from ophid.ir.function import Function, calls_setjmp
from ophid.ir.graph import VOLATILE, Value
from ophid.ir.ops import ADDR, GUARD, PARAM, PHI, PTRADD, SELECT, SLOT
from ophid.ir.signature import BYVAL, NOALIAS
from ophid.ir.symbols import EXTERN_WEAK, Alias, Variable

MAX_STEPS: Final = 48
MAX_ORIGINS: Final = 6

# Kinds of origin. Two different ones from `GLOBAL` up are different objects.
FOREIGN: Final = 0  # Loaded, returned by a call, or made from a number: any object that has escaped.
ARGUMENT: Final = 1  # An object that is older than this call.
GLOBAL: Final = 2
RESTRICTED: Final = 3  # A `noalias` parameter.
ALLOCATED: Final = 4
STACK: Final = 5


@final
class Origin:
    """Where a pointer comes from, before any arithmetic or choice."""

    def __init__(self, kind: int, identity: object, is_private: bool) -> None:
        self.kind = kind
        self.identity = identity  # The symbol, or else the value.
        self.is_private = is_private  # Its address is never stored, passed on or made a number.

    def is_apart_from(self, other: "Origin") -> bool:
        if self.identity is other.identity:
            return False
        low, high = (self, other) if self.kind <= other.kind else (other, self)
        return low.kind >= GLOBAL or high.is_private or (low.kind == ARGUMENT and high.kind >= RESTRICTED)


@final
class Objects:
    """The origins that one pointer may have. These hold on any trip round any loop."""

    def __init__(self, origins: list[Origin]) -> None:
        self.origins = origins  # Empty if there are too many to tell.
        self.least_kind = min([origin.kind for origin in origins]) if origins else FOREIGN
        self.is_private = len(origins) > 0 and all(origin.is_private for origin in origins)
        # Only this call's own accesses can see it, even once the call is over.
        self.is_local = self.is_private and self.least_kind >= ALLOCATED

    def is_apart_from(self, other: "Objects") -> bool:
        for origin in self.origins:
            for another in other.origins:
                if not origin.is_apart_from(another):
                    return False
        return len(self.origins) > 0 and len(other.origins) > 0


@final
class ObjectTable:
    def __init__(self, fn: Function) -> None:
        self.fn = fn
        self._objects: dict[int, Objects] = {}
        self._origins: dict[int, Origin] = {}
        self._attributes = [param.attributes for param in fn.signature.params for _ in param.shape.scalars]
        self._calls_setjmp: bool | None = None

    def of(self, pointer: Value) -> Objects:
        objects = self._objects.get(pointer.id)
        if objects is None:
            objects = self._objects[pointer.id] = Objects(self._trace(pointer))
        return objects

    def _trace(self, pointer: Value) -> list[Origin]:
        origins: list[Origin] = []
        seen = [pointer]
        done = 0
        while done < len(seen):
            value = seen[done]
            done += 1
            sources = _sources(value)
            if not sources:
                origins.append(self._origin(value))
            if len(seen) + len(sources) > MAX_STEPS or len(origins) > MAX_ORIGINS:
                return []
            for source in sources:
                if source not in seen:
                    seen.append(source)
        return origins

    def _origin(self, value: Value) -> Origin:
        origin = self._origins.get(value.id)
        if origin is None:
            kind = self._kind(value)
            is_private = kind >= RESTRICTED and not self._escapes(value) and not self._may_rerun()
            origin = self._origins[value.id] = Origin(
                kind, value.aux if kind == GLOBAL else value, is_private
            )
        return origin

    def _kind(self, value: Value) -> int:
        op = value.op
        if op is SLOT or op is ops.ALLOCA:
            return STACK
        if op is ADDR or op is ops.THREAD_ADDR:
            return FOREIGN if isinstance(value.aux, Alias) else GLOBAL
        if op is PARAM:
            attributes = self._attributes[value.imm]
            return STACK if attributes & BYVAL else RESTRICTED if attributes & NOALIAS else ARGUMENT
        return ALLOCATED if library_kind(self.fn, value) == ALLOCATES else FOREIGN

    def _escapes(self, origin: Value) -> bool:
        pending = [origin]
        seen = {origin.id}
        while pending:
            pointer = pending.pop()
            for user in pointer.users:
                op = user.op
                if op is PTRADD or op is PHI or op is SELECT or op is GUARD:
                    if user.id not in seen:
                        seen.add(user.id)
                        pending.append(user)
                elif user.flags & VOLATILE or (op is ops.STORE and user.args[1] is pointer):
                    return True
                elif not (is_plain_access(user) or op.traits & ops.COMPARES):
                    if library_kind(self.fn, user) != FREES:
                        return True
        return False

    def _may_rerun(self) -> bool:
        """Whether any call may come back through `setjmp`, and see the frame as it was left."""
        if self._calls_setjmp is None:
            self._calls_setjmp = calls_setjmp(self.fn)
        return self._calls_setjmp


def is_plain_access(value: Value) -> bool:
    """Whether its operands say which bytes it touches."""
    op = value.op
    return op is ops.LOAD or op is ops.STORE or op is ops.MEMSET or op is ops.MEMCPY or op is ops.MEMMOVE


def is_always_there(place: Place) -> bool:
    """Whether it lies within a slot or a variable, so that reading it can never fault."""
    base = place.stem.base
    size = 0
    if base.op is SLOT:
        size = base.imm
    elif base.op is ADDR and base.imm == 0:
        symbol = base.symbol
        if isinstance(symbol, Variable) and symbol.linkage != EXTERN_WEAK:
            size = symbol.size
    return not place.stem.terms and 0 <= place.offset <= size - place.size


def _sources(pointer: Value) -> list[Value]:
    op = pointer.op
    if op is PTRADD:
        return pointer.args[:1]
    if op is SELECT:
        return pointer.args[1:]
    if op is GUARD:
        return pointer.args[2:]
    return pointer.args if op is PHI else []
