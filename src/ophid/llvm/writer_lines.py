"""The text of one function as it grows: its names, and the step between scalars and LLVM's aggregates."""

from typing import Final, final

from ophid.ir.function import Function
from ophid.ir.graph import Block, Value
from ophid.ir.signature import HALF, SCALAR, SIGNEXT, VECTOR, Param, Shape
from ophid.ir.types import VOID
from ophid.llvm.writer_syntax import constant_text, identifier, is_plain, shape_text, type_text

LONGEST_NAME: Final = 200  # LLVM refuses local names past 1024 bytes.


@final
class _Leaf:
    """The part of an aggregate that holds a scalar, or all the words of a wide integer."""

    def __init__(self, path: str, shape: Shape, word: int) -> None:
        self.path = path  # The indices of `extractvalue`, each after a comma.
        self.shape = shape
        self.word = word


@final
class Lines:
    def __init__(self, fn: Function, blocks: list[Block]) -> None:
        self.lines: list[str] = []
        self._taken: dict[str, int] = {}  # Each name in use, and the last suffix tried on it.
        self._values = [""] * fn.value_count
        self._labels = [""] * fn.block_count
        self._leaves: dict[Shape, list[_Leaf]] = {}
        values = fn.params.copy()
        for block in blocks:
            values += block.phis + [value for value in block.instructions() if value.type is not VOID]
        # The source's names get first choice.
        for value in values:
            if _is_worth_keeping(value.name):
                self._values[value.id] = self.fresh(value.name)
        for block in blocks:
            self._labels[block.id] = self.fresh(
                block.name if _is_worth_keeping(block.name) else f"b{block.id}"
            )
        for value in values:
            if not self._values[value.id]:
                self._values[value.id] = self.fresh(f"v{value.id}")

    def fresh(self, stem: str) -> str:
        name = stem
        while name in self._taken:
            self._taken[stem] += 1
            name = f"{stem}.{self._taken[stem]}"
        self._taken[name] = 0
        return "%" + identifier(name)

    def label(self, block: Block) -> str:
        return self._labels[block.id]

    def name(self, value: Value) -> str:
        return constant_text(value) if value.is_constant else self._values[value.id]

    def typed(self, value: Value) -> str:
        return f"{type_text(value.type)} {self.name(value)}"

    def start_block(self, label: str) -> None:
        if self.lines:
            self.lines.append("")
        self.lines.append(label[1:] + ":")

    def add(self, name: str, instruction: str) -> None:
        self.lines.append(f"  {name} = {instruction}" if name else "  " + instruction)

    def temporary(self, instruction: str) -> str:
        name = self.fresh("t")
        self.add(name, instruction)
        return name

    def extract(self, param: Param, whole: str, index: int) -> str:
        """An instruction that gives scalar number `index` of `whole`, whose shape is not plain."""
        leaf = self._leaves_of(param.shape)[index]
        if leaf.path:
            instruction = f"extractvalue {shape_text(param.shape)} {whole}{leaf.path}"
            if is_plain(leaf.shape):
                return instruction
            whole = self.temporary(instruction)
        type_ = shape_text(leaf.shape)
        if leaf.shape.kind == VECTOR:
            return f"bitcast {type_} {whole} to double"
        if leaf.shape.spelling:
            whole = self.temporary(f"bitcast {type_} {whole} to i{leaf.shape.bits}")
            type_ = f"i{leaf.shape.bits}"
        if leaf.shape.kind == HALF:
            return f"bitcast i32 {self.temporary(f'zext i16 {whole} to i32')} to float"
        signed = param.attributes & SIGNEXT != 0
        if leaf.shape.kind == SCALAR:
            return f"{'sext' if signed else 'zext'} {type_} {whole} to {leaf.shape.scalars[0]}"
        if leaf.word > 0:
            whole = self.temporary(f"{'ashr' if signed else 'lshr'} {type_} {whole}, {64 * leaf.word}")
        return f"trunc {type_} {whole} to i64"

    def assemble(self, shape: Shape, scalars: list[Value]) -> str:
        """The name of a value of `shape` that is made of `scalars`."""
        whole = "undef" if scalars else "zeroinitializer"
        for index, leaf in enumerate(self._leaves_of(shape)):
            if leaf.word > 0:
                continue
            part = self._assemble_leaf(leaf.shape, scalars, index)
            if not leaf.path:
                return part
            whole = self.temporary(
                f"insertvalue {shape_text(shape)} {whole}, {shape_text(leaf.shape)} {part}{leaf.path}"
            )
        return whole

    def _assemble_leaf(self, shape: Shape, scalars: list[Value], index: int) -> str:
        if is_plain(shape):
            return self.name(scalars[index])
        type_ = shape_text(shape)
        if shape.kind == SCALAR or shape.kind == VECTOR:
            conversion = "bitcast" if shape.kind == VECTOR else "trunc"
            return self.temporary(f"{conversion} {self.typed(scalars[index])} to {type_}")
        if shape.kind == HALF:
            bits = self.temporary(f"bitcast {self.typed(scalars[index])} to i32")
            return self.temporary(f"bitcast i16 {self.temporary(f'trunc i32 {bits} to i16')} to half")
        whole, type_ = "", f"i{shape.bits}"
        for number, scalar in enumerate(scalars[index : index + len(shape.scalars)]):
            # A word that is poison, such as padding, must not spread to the others.
            word = self.temporary(f"zext i64 {self.temporary('freeze ' + self.typed(scalar))} to {type_}")
            if number > 0:
                word = self.temporary(f"shl {type_} {word}, {64 * number}")
                word = self.temporary(f"or {type_} {word}, {whole}")
            whole = word
        return self.temporary(f"bitcast {type_} {whole} to {shape.spelling}") if shape.spelling else whole

    def _leaves_of(self, shape: Shape) -> list[_Leaf]:
        """One for each scalar."""
        leaves = self._leaves.get(shape)
        if leaves is None:
            leaves = self._leaves[shape] = []
            pending = [("", shape)]
            while pending:
                path, part = pending.pop()
                if not part.members:
                    leaves += [_Leaf(path, part, word) for word in range(len(part.scalars))]
                for index in range(len(part.members) - 1, -1, -1):
                    pending.append((f"{path}, {index}", part.members[index]))
        return leaves


def _is_worth_keeping(name: str) -> bool:
    return 0 < len(name) <= LONGEST_NAME and not name.isdigit() and "\0" not in name
