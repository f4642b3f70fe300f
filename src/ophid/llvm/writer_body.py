"""Writes each operation as the LLVM instruction or intrinsic that clang would have used."""

from typing import Final, final

from ophid.ir import ops
from ophid.ir.cfg import reverse_postorder
from ophid.ir.function import Function, callee_of
from ophid.ir.graph import EXACT, INBOUNDS, MUST_TAIL, NSW, NUW, STRICT_FP, VOLATILE, Block, Edge, Value
from ophid.ir.ops import CHECKED, COMPARES, TERMINATOR
from ophid.ir.primitives import primitive_of
from ophid.ir.types import PTR, REF, TUPLE
from ophid.llvm.guards import STATE_NAME, guard_name
from ophid.llvm.writer_lines import Lines
from ophid.llvm.writer_syntax import (
    address_text,
    function_attributes,
    is_plain,
    param_text,
    result_text,
    shape_text,
    type_text,
)
from ophid.llvm.writer_trailer import Trailer

# Operations with LLVM's own names, and the promises that LLVM lets each make.
_BINARY: Final = {
    **dict.fromkeys([ops.ADD, ops.SUB, ops.MUL, ops.SHL], NUW | NSW),
    **dict.fromkeys([ops.SDIV, ops.UDIV, ops.LSHR, ops.ASHR], EXACT),
    **dict.fromkeys([ops.SREM, ops.UREM, ops.AND, ops.OR, ops.XOR], 0),
    **dict.fromkeys([ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV], 0),
}
_CONVERSIONS: Final = frozenset(
    [ops.ZEXT, ops.SEXT, ops.TRUNC, ops.SITOFP, ops.UITOFP, ops.FPTOSI, ops.FPTOUI, ops.FPEXT, ops.FPTRUNC]
) | {ops.BITCAST, ops.PTRTOINT, ops.INTTOPTR}
_PROMISES: Final = ((NUW, " nuw"), (NSW, " nsw"), (EXACT, " exact"))

# Intrinsics that take the same operands; `*` stands for the type of the first.
_INTRINSICS: Final = {
    ops.SMIN: "smin.*",
    ops.SMAX: "smax.*",
    ops.UMIN: "umin.*",
    ops.UMAX: "umax.*",
    ops.CTPOP: "ctpop.*",
    ops.BSWAP: "bswap.*",
    ops.FMULADD: "fmuladd.*",
    ops.FABS: "fabs.*",
    ops.FSQRT: "sqrt.*",
    ops.STACK_SAVE: "stacksave.p0",
    ops.STACK_RESTORE: "stackrestore.p0",
    ops.VA_START: "va_start.p0",
    ops.VA_COPY: "va_copy.p0",
    ops.TRAP: "trap",
}
_BLOCK_INTRINSICS: Final = {
    ops.MEMCPY: "memcpy.p0.p0.i64",
    ops.MEMMOVE: "memmove.p0.p0.i64",
    ops.MEMSET: "memset.p0.i64",
}


@final
class BodyWriter:
    def __init__(self, fn: Function, trailer: Trailer) -> None:
        self._fn = fn
        self._trailer = trailer
        self._blocks = reverse_postorder(fn)
        self._out = Lines(fn, self._blocks)
        self._detours: dict[Edge, str] = {}
        self.lines = self._out.lines
        self.param_names: list[str] = []

    def write(self) -> None:
        out = self._out
        for block in self._blocks:
            self._plan_detours(block)
        for block in self._blocks:
            out.start_block(out.label(block))
            if block is self._fn.entry:
                self._receive_params()
            for phi in block.phis:
                out.add(out.name(phi), self._phi(phi))
            for value in block.instructions():
                if _must_tail(value, self._fn):
                    out.add("", self._call(value))
                    break
                out.add(out.name(value), self._instruction(value))
            for edge in block.succs:
                if edge in self._detours:
                    out.start_block(self._detours[edge])
                    out.add("", f"br label {out.label(edge.target)}")

    def _receive_params(self) -> None:
        out = self._out
        first = 0
        for param in self._fn.signature.params:
            scalars = self._fn.params[first : first + len(param.shape.scalars)]
            first += len(scalars)
            if is_plain(param.shape):
                self.param_names.append(out.name(scalars[0]))
                continue
            whole = out.fresh("arg")
            self.param_names.append(whole)
            for index, scalar in enumerate(scalars):
                if scalar.users:
                    out.add(out.name(scalar), out.extract(param, whole, index))

    # Control flow.

    def _plan_detours(self, block: Block) -> None:
        """LLVM's phis name blocks, not edges: a parallel edge with other inputs needs a block of its own."""
        first: dict[int, Edge] = {}
        for edge in block.succs:
            earlier = first.setdefault(edge.target.id, edge)
            if earlier is not edge and earlier.inputs() != edge.inputs():
                self._detours[edge] = self._out.fresh("edge")

    def _phi(self, phi: Value) -> str:
        inputs = []
        for edge in phi.block.preds:
            source = self._detours.get(edge) or self._out.label(edge.source)
            inputs.append(f"[ {self._out.name(phi.args[edge.index])}, {source} ]")
        return f"phi {type_text(phi.type)} {', '.join(inputs)}"

    def _terminator(self, value: Value) -> str:
        out, op, edges = self._out, value.op, value.block.succs
        if op is ops.UNREACHABLE:
            return "unreachable"
        if op is ops.RET:
            shape = self._fn.signature.result.shape
            type_ = shape_text(shape)
            return "ret void" if type_ == "void" else f"ret {type_} {out.assemble(shape, value.args)}"
        targets = ["label " + (self._detours.get(edge) or out.label(edge.target)) for edge in edges]
        if op is ops.JUMP:
            return f"br {targets[0]}"
        tested, weights = value.args[0], self._trailer.branch_weights(edges)
        if op is ops.BR:
            return f"br {out.typed(tested)}, {targets[0]}, {targets[1]}{weights}"
        cases = [f"    {tested.type} {edges[n].case}, {targets[n]}\n" for n in range(1, len(edges))]
        return f"switch {out.typed(tested)}, {targets[0]} [\n{''.join(cases)}  ]{weights}"

    # Other instructions. Each method writes any steps that come first, and returns the last.

    def _instruction(self, value: Value) -> str:
        out, op, args = self._out, value.op, value.args
        if op in _BINARY:
            promises = "".join([word for flag, word in _PROMISES if value.flags & _BINARY[op] & flag])
            return f"{op.name}{promises} {out.typed(args[0])}, {out.name(args[1])}"
        if op.traits & COMPARES:
            test = f"fcmp {op.name[1:]}" if args[0].type.is_float else f"icmp {op.name}"
            return f"{test} {out.typed(args[0])}, {out.name(args[1])}"
        if op in _CONVERSIONS:
            name = "addrspacecast" if value.type is REF or args[0].type is REF else op.name
            return f"{name} {out.typed(args[0])} to {type_text(value.type)}"
        if op.traits & TERMINATOR:
            return self._terminator(value)
        if op is ops.SELECT or op is ops.FREEZE or op is ops.FNEG:
            return f"{op.name} {', '.join([out.typed(arg) for arg in args])}"
        if op is ops.CALL:
            return self._call(value)
        if op is ops.PROJ:
            if args[0].op is ops.CALL:
                return out.extract(args[0].signature.result, out.name(args[0]), value.imm)
            return f"extractvalue {_checked_type(args[0])} {out.name(args[0])}, {value.imm}"
        if op is ops.SMULH or op is ops.UMULH:
            return self._high_product(value)
        return self._memory(value) or self._as_call(value)

    def _high_product(self, value: Value) -> str:
        out, bits = self._out, value.type.bits
        extend, wide = "sext" if value.op is ops.SMULH else "zext", f"i{2 * bits}"
        factors = [out.temporary(f"{extend} {out.typed(arg)} to {wide}") for arg in value.args]
        product = out.temporary(f"mul {wide} {factors[0]}, {factors[1]}")
        high = out.temporary(f"lshr {wide} {product}, {bits}")
        return f"trunc {wide} {high} to {value.type}"

    def _memory(self, value: Value) -> str:
        """Empty if LLVM has no instruction for it."""
        out, op, args = self._out, value.op, value.args
        if op is ops.PTRADD:
            inbounds = " inbounds" if value.flags & INBOUNDS else ""
            return f"getelementptr{inbounds} i8, {out.typed(args[0])}, {out.typed(args[1])}"
        volatile, align = " volatile" if value.flags & VOLATILE else "", f"align {value.align}"
        if op is ops.LOAD:
            tag = self._trailer.alias_tag(value.effects.reads)
            return f"load{volatile} {type_text(value.type)}, {out.typed(args[0])}, {align}{tag}"
        if op is ops.STORE:
            tag = self._trailer.alias_tag(value.effects.writes)
            return f"store{volatile} {out.typed(args[1])}, {out.typed(args[0])}, {align}{tag}"
        if op is ops.SLOT:
            return f"alloca [{value.imm} x i8], {align}"
        return f"alloca i8, {out.typed(args[0])}, {align}" if op is ops.ALLOCA else ""

    def _call(self, call: Value) -> str:
        out, signature = self._out, call.signature
        args = []
        first = 1
        for param in signature.params:
            scalars = call.args[first : first + len(param.shape.scalars)]
            first += len(scalars)
            args.append(param_text(param, out.assemble(param.shape, scalars)))
        words = ["call", result_text(signature.result)]
        if signature.variadic:
            fixed = [shape_text(param.shape) for param in signature.params[: signature.fixed]]
            words.append("(" + ", ".join([*fixed, "..."]) + ")")
        words.append(f"{out.name(call.args[0])}({', '.join(args)})")
        instruction = " ".join(words + _site_attributes(call))
        if primitive_of(call):
            from ophid.llvm.writer_primitives import primitive_text

            instruction = primitive_text(out, self._trailer, call, args)
        elif _must_tail(call, self._fn):
            type_ = shape_text(signature.result.shape)
            out.add("" if type_ == "void" else out.name(call), "musttail " + instruction)
            return "ret void" if type_ == "void" else f"ret {type_} {out.name(call)}"
        if call.type is TUPLE or is_plain(signature.result.shape):
            return instruction
        if not signature.result_types:  # An empty struct, which LLVM would number if it had no name.
            return f"{out.fresh('t')} = {instruction}"
        return out.extract(signature.result, out.temporary(instruction), 0)

    def _as_call(self, value: Value) -> str:
        """An operation that LLVM spells as a call."""
        op, result = value.op, type_text(value.type)
        types = [type_text(arg.type) for arg in value.args]
        args = [self._out.name(arg) for arg in value.args]
        suffix = value.args[0].type.name if value.args else ""
        if op is ops.OPAQUE:
            return f'call {result} asm sideeffect "", "=r,0"({result} {args[0]})'
        if op is ops.BARRIER:
            return 'call void asm sideeffect "", "~{memory}"()'
        if op is ops.FRAME_STATE:
            self._trailer.declare(STATE_NAME, result, ["i64", "..."])
            entries = "".join([", " + self._out.typed(arg) for arg in value.args])
            return f"call {result} (i64, ...) @{STATE_NAME}(i64 {value.imm}{entries})"
        if op is ops.GUARD:
            types[2:2] = ["ptr", "i64"]
            args[2:2] = [address_text(value.symbol, 0), str(value.imm)]
            return self._reserved_call(guard_name(value.type, value.flags), result, types, args)
        if op.traits & CHECKED:
            name, result = f"{op.name[:4]}.with.overflow.{suffix}", _checked_type(value)
        elif op is ops.ABS or op is ops.CTLZ or op is ops.CTTZ:  # `false`: no operand gives poison.
            name, types, args = f"{op.name}.{suffix}", [*types, "i1"], [*args, "false"]
        elif op is ops.ROTL:
            name, types, args = f"fshl.{suffix}", [result, *types], [args[0], *args]
        elif op is ops.THREAD_ADDR:
            name, types, args = "threadlocal.address.p0", ["ptr"], [address_text(value.symbol, 0)]
        elif op in _BLOCK_INTRINSICS:
            for index, arg in enumerate(value.args):
                if arg.type is PTR and value.align > 1:
                    args[index] = f"align {value.align} {args[index]}"
            name, types = _BLOCK_INTRINSICS[op], [*types, "i1"]
            args.append("true" if value.flags & VOLATILE else "false")
        else:
            name = _INTRINSICS[op].replace("*", suffix)
        return self._reserved_call("llvm." + name, result, types, args)

    def _reserved_call(self, name: str, result: str, types: list[str], args: list[str]) -> str:
        self._trailer.declare(name, result, types)
        return f"call {result} @{name}({', '.join([f'{types[n]} {arg}' for n, arg in enumerate(args)])})"


def _must_tail(call: Value, fn: Function) -> bool:
    """Whether LLVM will take `musttail`. Nothing after the call in its block is written then."""
    return call.flags & MUST_TAIL != 0 and not call.block.succs and call.signature.matches(fn.signature)


def _checked_type(value: Value) -> str:
    return f"{{ {value.args[0].type}, i1 }}"


def _site_attributes(call: Value) -> list[str]:
    """What the call knows that its callee does not say."""
    callee = callee_of(call)
    stated = [] if callee is None else function_attributes(callee.flags, callee.effects)
    return [word for word in function_attributes(call.flags & ~STRICT_FP, call.effects) if word not in stated]
