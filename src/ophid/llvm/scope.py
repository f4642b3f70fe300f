"""The names within one function: values, labels, forward references, and whether each use is legal.

Dominance is checked here, on names, because folding can hide a bad use from the verifier: `mul %late, 0`
leaves no trace of `%late`. The reader splits no blocks and drops no edges, so the graph is the source's.
"""

from typing import Final, final

from ophid.errors import Error
from ophid.ir.dominators import dominators_of
from ophid.ir.function import Function
from ophid.ir.graph import NOWHERE, Block, Value
from ophid.ir.ops import OPAQUE, UNDEF, UNREACHABLE
from ophid.ir.types import VOID
from ophid.llvm.tokens import LOCAL, Tokens, is_numbered, name_of, shown
from ophid.llvm.types import LlvmType

_JUST_ONE: Final[list[Value]] = []


@final
class Local:
    def __init__(self, type_: LlvmType, value: Value, parts: list[Value], block: Block) -> None:
        self.type = type_
        self.value = value  # Nearly all are one scalar, and this spares them a list.
        self._parts = parts
        self.block = block  # `NOWHERE` for a forward reference, whose scalars are placeholders.

    def parts(self) -> list[Value]:
        return [self.value] if self._parts is _JUST_ONE else self._parts.copy()


@final
class Use:
    """One that is not plainly legal: it is in another block than its definition, or comes before it."""

    def __init__(self, name: str, local: Local, block: Block, at: int) -> None:
        self.name = name
        self.local = local
        self.block = block
        self.at = at


@final
class Scope:
    def __init__(self, tokens: Tokens, fn: Function) -> None:
        self._tokens = tokens
        self._fn = fn
        self._entry = fn.entry
        self.block = fn.entry  # Where uses and definitions now are.
        self.user = "operand"  # What errors call the instruction being read.
        self.name = ""  # For the next definition, which clears it.
        self.name_at = 0
        self._last_numbered = "%-1"
        self._values: dict[str, Local] = {}
        self._blocks: dict[str, Block] = {}
        self._undefined_labels: dict[str, int] = {}  # With the place of their first use.
        self._defined_blocks: list[Block] = []
        self._uses: list[Use] = []
        self._placeholders: list[Value] = []  # The `aux` of each is what it stands for, once that is known.
        self._nothing = fn.new_value(UNDEF, fn.signature.call_type, [])

    # Values.

    def define(self, type_: LlvmType, value: Value) -> None:
        self._bind(Local(type_, value, _JUST_ONE, self.block))

    def define_parts(self, type_: LlvmType, parts: list[Value]) -> None:
        self._bind(Local(type_, parts[0] if parts else self._nothing, parts, self.block))

    def _bind(self, local: Local) -> None:
        name = self._take_name()
        if name is not self._last_numbered and not local.value.is_constant and not local.value.name:
            local.value.name = name_of(name)
        if name in self._blocks and name not in self._undefined_labels:
            raise self._defined_twice(name)
        earlier = self._values.get(name)
        self._values[name] = local
        if earlier is None:
            return
        if earlier.block is not NOWHERE:
            raise self._defined_twice(name)
        if earlier.type is not local.type:
            at = next(use.at for use in self._uses if use.local is earlier)
            raise self._tokens.error_at(at, f"{shown(name)} is {local.type}, but is used as {earlier.type}")
        for placeholder, value in zip(earlier.parts(), local.parts(), strict=True):
            placeholder.aux = value

    def _take_name(self) -> str:
        name = self.name
        self.name = ""
        if len(name) == 0:
            name = f"%{int(self._last_numbered[1:]) + 1}"
        if is_numbered(name):
            self._last_numbered = name
        return name

    def _defined_twice(self, name: str) -> Error:
        return self._tokens.error_at(self.name_at, f"{shown(name)} is defined twice")

    def read_use(self, type_: LlvmType) -> Local:
        tokens = self._tokens
        local = self.use(tokens.text, type_, tokens.at)
        tokens.advance()
        return local

    def use(self, name: str, type_: LlvmType, at: int) -> Local:
        local = self._values.get(name)
        if local is None:
            parts = [self._fn.new_value(OPAQUE, scalar, []) for scalar in type_.scalars()]
            self._placeholders += parts
            local = self._values[name] = Local(type_, parts[0] if parts else self._nothing, parts, NOWHERE)
        elif local.type is not type_:
            known = "was used as" if local.block is NOWHERE else "is"
            message = f"{shown(name)} {known} {local.type}, but this {self.user} takes {type_}"
            raise self._tokens.error_at(at, message)
        if local.block is not self._entry and local.block is not self.block:
            self._uses.append(Use(name, local, self.block, at))
        return local

    # Labels.

    def start_block(self) -> Block:
        """Define the block that `name` names."""
        name = self._take_name()
        block = self._blocks.get(name)
        if block is None:
            block = self._blocks[name] = self._fn.new_block() if self._defined_blocks else self._entry
        elif self._undefined_labels.pop(name, -1) < 0:
            raise self._defined_twice(name)
        local = self._values.get(name)
        if local is not None and local.block is not NOWHERE:
            raise self._defined_twice(name)
        if not is_numbered(name):
            block.name = name_of(name)
        self._defined_blocks.append(block)
        self.block = block
        return block

    def read_label(self) -> Block:
        tokens = self._tokens
        if tokens.kind != LOCAL:
            raise tokens.expected("the name of a block")
        block = self._blocks.get(tokens.text)
        if block is None:
            block = self._blocks[tokens.text] = self._fn.new_block()
            self._undefined_labels[tokens.text] = tokens.at
        tokens.advance()
        return block

    def dead_end(self) -> Block:
        """A block that the source lacks, and that control never reaches."""
        block = self._fn.new_block()
        block.append(self._fn.new_value(UNREACHABLE, VOID, []))
        self._defined_blocks.append(block)
        return block

    def label_of(self, block: Block) -> str:
        return shown(next(name for name, each in self._blocks.items() if each is block))

    # The end of the function.

    def close_labels(self) -> None:
        for name, at in self._undefined_labels.items():
            problem = "is a value, not a block" if name in self._values else "is not defined"
            raise self._tokens.error_at(at, f"the label {shown(name)} {problem}")
        self._fn.blocks = self._defined_blocks

    def check_uses(self) -> None:
        if not self._uses:
            return
        dominators = dominators_of(self._fn)
        for use in self._uses:
            home = self._values[use.name].block
            if home is NOWHERE:
                problem = "is a block, not a value" if use.name in self._blocks else "is not defined"
            elif not dominators.is_reachable(use.block):
                continue
            elif home is use.block:
                problem = "is used before its definition"
            elif not dominators.dominates(home, use.block):
                problem = f"is defined in {self.label_of(home)}, which does not dominate this use"
            else:
                continue
            raise self._tokens.error_at(use.at, f"{shown(use.name)} {problem}")

    def replace_placeholders(self) -> None:
        """Only unreachable code can define a value as itself, so call this once such code is gone."""
        for placeholder in self._placeholders:
            if placeholder.users:
                placeholder.replace_uses(_final_value(placeholder))


def _final_value(value: Value) -> Value:
    """A copy of a forward reference is one too, so they form chains."""
    chain: list[Value] = []
    meaning = value.aux
    while isinstance(meaning, Value):
        chain.append(value)
        value = meaning
        meaning = value.aux
    for link in chain:
        link.aux = value
    return value
