"""Compiles the right side of a rule to the statements that build it, inferring the types."""

import ast

from ophid.ir import ops
from ophid.ir.ops import Op
from rulegen.matcher import Matcher, literal
from rulegen.opcodes import SPELLING, TYPE_NAMED, opcode, operand_shapes, result_shape, split_types
from rulegen.patterns import TRUTHS

FIELDS = ("cond", "aux", "imm", "align", "effects")


class ResultBuilder:
    """Types are the text of Python expressions, and None where they are not known."""

    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        self.at = matcher.rule.at
        self.lines: list[str] = []
        self._made = 0

    def statements(self) -> list[str]:
        result = self.matcher.rule.result
        code = self._value(result, "v.type")
        if self._is_helper(result):
            return [*self.lines, f"if (found := {code}) is not None:", "    return found"]
        return [*self.lines, f"return {code}"]

    # What a node is.

    def _op(self, node: ast.expr) -> Op | None:
        """For a call of a `for` variable, any one of its opcodes: they all have one shape."""
        if not isinstance(node, ast.Call):
            return None
        head = split_types(node.func)[0]
        base = ast.unparse(head).partition(".")[0]
        if base in self.matcher.file.imported:
            return None
        group = self.matcher.rule.groups.get(base)
        return group[0] if group else opcode(head)

    def _is_machine(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Call) and self.matcher.is_machine_op(split_types(node.func)[0])

    def _is_helper(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Call) and len(node.args) > 0 and ast.unparse(node.args[0]) == "s"

    def _is_value(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Name):
            return node.id in self.matcher.values
        if isinstance(node, ast.NamedExpr):
            return True
        return self._op(node) is not None or self._is_machine(node) or self._is_helper(node)

    # Types.

    def _stated_type(self, call: ast.Call) -> str | None:
        for keyword in call.keywords:
            if keyword.arg == "type":
                return self.matcher.code(keyword.value)
        types = [ast.unparse(each) for each in split_types(call.func)[1]]
        if not types:
            return None
        if types[0] in self.matcher.values:
            return f"{types[0]}.type"
        if len(types) > 1 or types[0] not in TYPE_NAMED:
            raise self.at.error("expected one type, or the name of a value", types[0])
        return types[0].upper()

    def _letters(self, call: ast.Call, op: Op) -> dict[str, str]:
        """The types that the call itself gives to the letters of its opcode's shape."""
        letters = {name: name.upper() for name in TYPE_NAMED}
        if stated := self._stated_type(call):
            fixed = result_shape(op) in TYPE_NAMED and operand_shapes(op)
            letters.setdefault(operand_shapes(op)[-1] if fixed else result_shape(op), stated)
        for shape, arg in zip(operand_shapes(op), call.args, strict=False):
            if known := self._type(arg):
                letters.setdefault(shape, known)
        return letters

    def _type(self, node: ast.expr) -> str | None:
        """What is known without looking at the node's user."""
        match node:
            case ast.Name(name) if name in self.matcher.values:
                return f"{name}.type"
            case ast.Name(name) if name in TRUTHS:
                return "I1"
            case ast.NamedExpr(_, inner):
                return self._type(inner)
            case ast.Call() if op := self._op(node):
                return self._letters(node, op).get(result_shape(op))
            case ast.Call() if self._is_machine(node):
                return self._stated_type(node) or "v.type"
        return None

    # Building. Each method returns an expression, after adding the statements that must precede it.

    def _value(self, node: ast.expr, expected: str) -> str:
        match node:
            case ast.NamedExpr(ast.Name(name), inner):
                if name in self.matcher.values:
                    raise self.at.error(f"{name} is already bound", name)
                self.lines.append(f"{name} = {self._value(inner, expected)}")
                self.matcher.values[name] = name
                return name
            case ast.Name(name) if name in self.matcher.values:
                return name
            case ast.Call() if op := self._op(node):
                return self._instruction(node, op, expected)
            case ast.Call() if self._is_machine(node):
                return self._machine_instruction(node)
            case ast.Call() if self._is_helper(node):
                return f"{self.matcher.code(node.func)}({', '.join(self._arguments(node))})"
        make = "float_const" if isinstance(literal(node), float) else "const"
        return f"s.fn.{make}({self._type(node) or expected}, {self.matcher.code(node)})"

    def _operand(self, node: ast.expr, expected: str) -> str:
        """Built at once, so that instructions come out in the order in which they are written."""
        code = self._value(node, expected)
        return code if code.isidentifier() or not self._is_value(node) else self._keep(code)

    def _keep(self, code: str) -> str:
        self._made += 1
        self.lines.append(f"made{self._made} = {code}")
        return f"made{self._made}"

    def _arguments(self, call: ast.Call) -> list[str]:
        """For a Python function, which takes integers as they are."""
        plain = [
            self._operand(arg, "v.type") if self._is_value(arg) else self.matcher.code(arg)
            for arg in call.args
        ]
        return plain + [f"{keyword.arg}={self.matcher.code(keyword.value)}" for keyword in call.keywords]

    def _instruction(self, call: ast.Call, op: Op, expected: str) -> str:
        head = split_types(call.func)[0]
        shapes = operand_shapes(op)
        count = len(shapes) + (op is ops.PROJ or op is ops.CONST)
        if len(call.args) != count:
            raise self.at.error(f"{op.name} takes {count} operands, not {len(call.args)}", ast.unparse(head))
        letters = self._letters(call, op)
        type_ = letters.setdefault(result_shape(op), expected)
        if op is ops.CONST:
            return self._value(call.args[0], type_)
        if op is ops.UNDEF:
            return f"s.fn.undef({type_})"
        args = [
            self._operand(arg, letters.get(shape, "v.type"))
            for shape, arg in zip(shapes, call.args, strict=False)
        ]
        spelling = SPELLING[op] if opcode(head) else ast.unparse(head)
        parts = f"{spelling}, {type_}, [{', '.join(args)}]"
        if op is ops.PROJ:
            return f"s.fn.insert(v, {parts}, {self.matcher.code(call.args[1])})"
        for keyword in call.keywords:
            if keyword.arg == "flags" and not self.matcher.file.selects:
                parts += f", {self.matcher.code(keyword.value)}"
            elif keyword.arg != "type":
                raise self.at.error(f"{op.name} takes no {keyword.arg}", keyword.arg or "")
        return f"s.emit({parts})"

    def _machine_instruction(self, call: ast.Call) -> str:
        steps = [self._step(arg) for arg in call.args]
        width = "W"
        for keyword in call.keywords:
            if keyword.arg == "width":
                width = self.matcher.code(keyword.value)
            elif keyword.arg in FIELDS:
                steps.append(("", f".{keyword.arg} = {self.matcher.code(keyword.value)}"))
            elif keyword.arg != "type":
                raise self.at.error(f"a machine instruction has no {keyword.arg}", keyword.arg or "")
        op = self.matcher.code(split_types(call.func)[0])
        made = self._keep(f"s.start({op}, {self._type(call)}, {width})")
        self.lines += [before + made + after for before, after in steps]
        return f"s.place({made})"

    def _step(self, arg: ast.expr) -> tuple[str, str]:
        """The statement that gives `arg` to an instruction: what goes before its name, and what after."""
        if isinstance(arg, ast.Call) and ast.unparse(arg.func) in self.matcher.file.operand_matchers:
            return f"{self.matcher.code(arg.func)}(s, ", "".join(
                f", {each}" for each in self._arguments(arg)
            ) + ")"
        if self._is_value(arg):
            return "", f".add_arg({self._operand(arg, 'v.type')})"
        return "s.immediate(", f", {self.matcher.code(arg)})"
