"""Compiles one form of a pattern to tests, and a rule's expressions to Python over what it binds."""

import ast
import builtins
import copy

from ophid.ir import ops
from ophid.ir.bits import float_bits
from ophid.ir.ops import Op
from ophid.ir.types import F32, F64
from rulegen.opcodes import SPELLING, TYPE_NAMED, is_sized, opcode, typed_operand
from rulegen.parser import Rule, RuleFile
from rulegen.patterns import TRUTHS, Pattern

FLAGS = ("NSW", "NUW", "EXACT", "INBOUNDS", "VOLATILE")
TYPE_NAMES = tuple(name.upper() for name in TYPE_NAMED)
QUERIES = {
    "bits": "{}.type.bits",
    "single_use": "len({}.users) == 1",
    "is_const": "{}.op is ir.CONST",
    "is_int": "{}.type.is_int",
    "is_float": "{}.type.is_float",
    **{flag.lower(): f"{{}}.flags & {flag} != 0" for flag in FLAGS},
}
LONGEST_CHAIN = 3  # More opcodes than this are looked up in a set.


class Matcher(ast.NodeTransformer):
    """The root is `v`, and its operands are `arg0`, `arg1` and so on."""

    def __init__(self, file: RuleFile, rule: Rule, form: Pattern, op_sets: list[tuple[Op, ...]]) -> None:
        self.file = file
        self.rule = rule
        self.op_sets = op_sets  # Shared by the whole file: `OPS_0` and so on.
        self.tests: list[str] = []
        self.bindings = {"W": f"{_width_source(form, 'v')}.type.bits"}
        self.values = {"v": "v"}  # The names of values, and where each is.
        self.constants: dict[str, str] = {}  # Where the constant behind each capital is.
        self._computed: list[tuple[str, ast.expr]] = []
        self._loads: list[str] = []
        self._match(form, "v")
        # These need the bindings, or take time, so they come second.
        self.conditions = [f"{path}.imm == ({self.code(node)})" for path, node in self._computed]
        if rule.condition is not None:
            self.conditions.append(f"({self.code(rule.condition)})")
        self.conditions += [f"s.can_fold({path})" for path in self._loads]

    def _match(self, pattern: Pattern, path: str) -> None:
        if pattern.ops and path != "v":
            self.tests.append(self._is_one_of(path, pattern.ops))
            if self.file.selects and ops.LOAD in pattern.ops:
                self._loads.append(path)
        if pattern.types:
            self.tests.append(_has_type(_typed(pattern, path), pattern.types))
        if pattern.op_name:
            self._bind(pattern.op_name, f"{path}.op", "is")
        if pattern.name:
            self._bind(pattern.name, path, "is")
            self.values.setdefault(pattern.name, path)
        if pattern.imm_name:
            self._bind(pattern.imm_name, f"{path}.imm", "==")
            self.constants.setdefault(pattern.imm_name, path)
        if pattern.imm is not None:
            number = literal(pattern.imm)
            if number is None:
                self._computed.append((path, pattern.imm))
            elif isinstance(number, float) and float_bits(number, F64) != 0:
                single, double = float_bits(number, F32), float_bits(number, F64)
                self.tests.append(f"{path}.imm == ({single:#x} if {path}.type is F32 else {double:#x})")
            else:
                self.tests.append(f"{path}.imm == {int(number)}")
        for index, arg in enumerate(pattern.args):
            self._match(arg, _operand(path, index))

    def _bind(self, name: str, code: str, equals: str) -> None:
        if name in self.file.imported:
            raise self.rule.at.error(f"{name} is already imported", name)
        if name in self.bindings:
            self.tests.append(f"{code} {equals} {self.bindings[name]}")
        else:
            self.bindings[name] = code

    def _is_one_of(self, path: str, choices: tuple[Op, ...]) -> str:
        if len(choices) <= LONGEST_CHAIN:
            return _either([f"{path}.op is {SPELLING[op]}" for op in choices])
        if choices not in self.op_sets:
            self.op_sets.append(choices)
        return f"{path}.op in OPS_{self.op_sets.index(choices)}"

    def code(self, node: ast.expr) -> str:
        """An expression of the rule as plain Python."""
        return ast.unparse(self.visit(copy.deepcopy(node)))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = ast.unparse(node.func)
        if name in self.file.imported or (name not in QUERIES and name != "u"):
            return self.generic_visit(node)
        if len(node.args) != 1:
            raise self.rule.at.error(f"{name} takes one argument", name)
        argument = self.code(node.args[0])
        if name != "u":
            return _parse(QUERIES[name].format(self.constants.get(argument, argument)))
        if argument in self.constants:
            return _parse(f"unsigned({argument}, {self.constants[argument]}.type.bits)")
        return _parse(f"unsigned(wrap({argument}, W), W)")

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if self.is_machine_op(node) and node.attr.islower():
            return ast.Attribute(node.value, node.attr.removesuffix("_").upper())
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        name = node.id
        if name in self.bindings or name in self.values or name in self.file.imported:
            return node
        if name in ("s", "abs", *FLAGS, *TYPE_NAMES):
            return node
        if name in TRUTHS:
            return ast.Constant(TRUTHS[name])
        if op := opcode(node):
            return _parse(SPELLING[op])
        if name in TYPE_NAMED:
            return ast.Name(name.upper())
        if not hasattr(builtins, name):
            raise self.rule.at.error(f"{name} is neither bound by the pattern nor imported", name)
        return node

    def is_machine_op(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Attribute) and ast.unparse(node.value) in self.file.imported


def literal(node: ast.expr) -> int | float | None:
    try:
        number = ast.literal_eval(node)
    except ValueError:
        return None
    return number if isinstance(number, int | float) else None


def _parse(code: str) -> ast.expr:
    return ast.parse(code, mode="eval").body


def _either(tests: list[str]) -> str:
    return tests[0] if len(tests) == 1 else f"({' or '.join(tests)})"


def _operand(path: str, index: int) -> str:
    return f"arg{index}" if path == "v" else f"{path}.args[{index}]"


def _has_type(path: str, names: tuple[str, ...]) -> str:
    return _either(
        [
            f"{path}.type is {name.upper()}" if name in TYPE_NAMED else f"{path}.type.is_{name}"
            for name in names
        ]
    )


def _typed(pattern: Pattern, path: str) -> str:
    index = typed_operand(pattern.ops[0]) if pattern.ops else None
    return path if index is None else _operand(path, index)


def _width_source(pattern: Pattern, path: str) -> str:
    op = pattern.ops[0]
    if op is not ops.STORE and pattern.args and (op is ops.PROJ or not is_sized(op)):
        inner = pattern.args[0]
        tested = inner.args[0] if inner.ops == (ops.PROJ,) else inner
        if not op.traits & ops.CHECKED and tested.ops and tested.ops[0].traits & (ops.COMPARES | ops.CHECKED):
            return _width_source(inner, _operand(path, 0))
    return _typed(pattern, path)
