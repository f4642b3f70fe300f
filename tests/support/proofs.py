"""Proves a rule by running the code generated for it on symbolic instructions, at every choice of types.

Wherever the left side is defined, the right side must be; and equal, unless the left side is poison.
"""

import itertools
import runpy
import textwrap
from types import FunctionType, SimpleNamespace

import z3
from rulegen.matcher import FLAGS, literal
from rulegen.opcodes import TYPE_NAMED, operand_shapes, result_shape, typed_operand
from rulegen.writer import write_form

from ophid.ir import bits, graph, ops, types
from support.symbolic import Number, assume, explore, natural, number, signed
from support.tools import ROOT

INTEGERS = (types.I1, types.I8, types.I16, types.I32, types.I64)
CLASSES = {"I": INTEGERS, "S": (*INTEGERS, types.PTR), "T": (*INTEGERS, types.PTR, types.F32, types.F64)}
WRAPPING = (ops.ADD, ops.SUB, ops.MUL, ops.SHL)
EFFORT = 3_000_000  # Z3's own units, which do not depend on the machine. Running out is a failure.
FALSE = z3.BoolVal(False)
# From the source, since the compiled functions take only real integers.
PLAIN_BITS = {
    name: value
    for name, value in runpy.run_path(str(ROOT / "src/ophid/ir/bits.py")).items()
    if isinstance(value, FunctionType)
}


class ProofError(Exception):
    pass


def is_integer_rule(rule):
    return all(op.means or op is ops.CONST for each in rule.pattern.walk() for op in each.ops)


def prove(file, rule):
    lines = textwrap.indent("\n".join(write_form(file, rule, rule.pattern, op_sets := [])), "    ")
    scope = {"ir": ops, **vars(types), **{flag: getattr(graph, flag) for flag in FLAGS}}
    for line in file.imports:
        module = __import__(line.module, fromlist=["_"])
        scope |= {alias.name: getattr(module, alias.name) for alias in line.names}
    scope |= PLAIN_BITS | MODELS | {f"OPS_{index}": choices for index, choices in enumerate(op_sets)}
    exec(f"def rewrite(s, v, arg0, arg1=None, arg2=None):\n{lines}", scope)
    used = {op for each in rule.pattern.walk() for op in each.ops}
    Number.shifts_multiply = ops.MUL in used
    for choice in itertools.product(*rule.groups.values()):
        chosen = dict(zip(rule.groups, choice, strict=True))
        fired = False
        for type_ in CLASSES["T"]:
            for tree, _ in _typings(rule.pattern, type_, chosen, {}):
                hard = _hard_cases(used, "is_pow2" in lines, _width_of("C", tree), _width_of("D", tree))
                fired |= _prove_case(scope["rewrite"], tree, {}, hard, must_fire=not fired)
                for case in hard:
                    fired |= _prove_case(scope["rewrite"], tree, {"C": case}, [], must_fire=not fired)
        if not fired:
            raise ProofError(f"{rule.name} never fires")


def _hard_cases(used, wants_power, width, second_width):
    """Values of `C` that are easy one at a time, and hopeless together."""
    if ops.SREM in used or (wants_power and not used.isdisjoint([ops.MUL, ops.SDIV])):
        return [1 << bit for bit in range(width)]
    return list(range(width)) if second_width and used <= {ops.SHL, ops.LSHR, ops.ASHR, ops.CONST} else []


def _width_of(name, tree):
    pattern, _, type_, args = tree
    return type_.bits if pattern.imm_name == name else max((_width_of(name, arg) for arg in args), default=0)


def _typings(pattern, type_, chosen, named):
    """Each way to type a pattern, as a tree of (pattern, op, type, operands), with the types of its names."""
    if named.get(pattern.name, type_) is not type_:
        return
    named = {**named, pattern.name: type_} if pattern.name else named
    op = chosen.get(pattern.op_name) or (pattern.ops[0] if pattern.ops else ops.PARAM)
    for operands in _operand_types(op, type_):
        index = typed_operand(op)
        own = type_ if index is None else operands[index]
        if pattern.types and own.name not in pattern.types and not ("int" in pattern.types and own.is_int):
            continue
        partial = [([], named)]
        for arg, arg_type in zip(pattern.args, operands, strict=True):
            partial = [
                ([*trees, tree], more)
                for trees, known in partial
                for tree, more in _typings(arg, arg_type, chosen, known)
            ]
        for trees, known in partial:
            yield (pattern, op, type_, trees), known


def _operand_types(op, result):
    shapes = [*operand_shapes(op), result_shape(op)]
    letters = list(dict.fromkeys(shapes))
    for choice in itertools.product(*(CLASSES.get(each[0]) or [TYPE_NAMED[each]] for each in letters)):
        *operands, own = (choice[letters.index(shape)] for shape in shapes)
        if own is result and _is_conversion_valid(op, operands, result):
            yield operands


def _is_conversion_valid(op, operands, result):
    if op in (ops.ZEXT, ops.SEXT):
        return operands[0].bits < result.bits
    if op is ops.TRUNC:
        return operands[0].bits > result.bits
    return op is not ops.BITCAST or (operands[0].bits == result.bits and operands[0] is not result)


def _prove_case(rewrite, tree, constants, excluded, must_fire):
    """`C` is none of `excluded`. Returns whether the rule can fire, if that is asked."""
    root = _instantiate(tree, constants, named := {})
    others = [named["C"].term != each for each in excluded]
    fired = False
    for run, result in explore(lambda: rewrite(BUILDER, root, *root.args)):
        if run.faults:
            _refute("a shift count is out of range", z3.Or(run.faults))
        if result is None:
            continue
        if result.type is not root.type:
            raise ProofError(f"{root.type} becomes {result.type}")
        given = z3.And(*run.taken, *others, z3.Not(root.traps))
        differs = z3.Or(result.poison, result.term != root.term)
        _refute(
            f"wrong at {root.type}", z3.And(given, z3.Or(result.traps, z3.And(z3.Not(root.poison), differs)))
        )
        if must_fire and not fired:
            fired = _solver(z3.And(given, z3.Not(root.poison))).check() == z3.sat
    return fired


def _solver(formula, as_integers=False, effort=EFFORT):
    if as_integers:
        solver = z3.SimpleSolver()
        solver.set("smt.bv.solver", 2)
    else:
        solver = z3.Then(
            z3.With("simplify", mul2concat=True), "propagate-values", "solve-eqs", "smt"
        ).solver()
    solver.set(rlimit=effort)
    solver.add(formula)
    return solver


def _refute(complaint, formula):
    # Bits suit logic and shifts; integers suit wide sums and compares.
    for as_integers, effort in [(False, EFFORT), (True, EFFORT), (False, 20 * EFFORT)]:
        solver = _solver(formula, as_integers, effort)
        verdict = solver.check()
        if verdict == z3.unsat:
            return
        if verdict == z3.sat:
            raise ProofError(f"{complaint}: {solver.model()}")
    raise ProofError("Z3 gave up")


def _instantiate(tree, constants, named):
    pattern, op, type_, args = tree
    if pattern.name in named:
        return named[pattern.name]
    if op is ops.PARAM:
        value = _value(
            op, type_, z3.FreshConst(z3.BitVecSort(type_.bits), pattern.name), z3.FreshBool("poison")
        )
    elif op is ops.CONST:
        known = constants.get(pattern.imm_name, pattern.imm and literal(pattern.imm))
        unknown = z3.FreshConst(z3.BitVecSort(type_.bits), pattern.imm_name)
        value = named[pattern.imm_name or None] = constant(type_, signed(unknown) if known is None else known)
    else:
        flags = natural(z3.FreshConst(z3.BitVecSort(4), "flags"))
        value = instruction(op, type_, [_instantiate(arg, constants, named) for arg in args], flags)
    if pattern.name:
        named[pattern.name] = value
    return value


def _value(op, type_, term, poison=FALSE, traps=FALSE, **fields):
    return SimpleNamespace(op=op, type=type_, term=term, poison=poison, traps=traps, users=[None], **fields)


def constant(type_, imm):
    imm = _wrap(imm, type_.bits)
    return _value(ops.CONST, type_, number(imm).low(type_.bits), imm=imm)


def instruction(op, type_, args, flags=0):
    if [arg.type for arg in args] not in list(_operand_types(op, type_)):
        raise ProofError(f"{op} cannot make {type_} from {[arg.type for arg in args]}")
    term = _meaning(op.means, args, type_.bits)
    undefined = _meaning(f"not ({op.needs})", args, 1) == 1 if op.needs else FALSE
    poison = z3.Or(undefined, _breaks_promise(op, args, term, number(flags)), *(arg.poison for arg in args))
    traps = [arg.traps for arg in args]
    if op is ops.SELECT:
        poison = z3.Or(args[0].poison, z3.If(args[0].term == 1, args[1].poison, args[2].poison))
    elif op.traits & ops.MAY_TRAP:
        traps += [undefined, args[1].poison]
    return _value(op, type_, term, poison, z3.Or(traps), args=args, flags=flags)


def _breaks_promise(op, args, term, flags):
    """Ignoring a flag is safe on the left side, so only those that rules use are modelled."""
    broken = {}
    if op in WRAPPING:
        wide = 2 * term.size()
        broken[graph.NSW] = _meaning(op.means, args, wide) != z3.SignExt(term.size(), term)
        if op is ops.ADD:
            broken[graph.NUW] = z3.ULT(term, args[0].term)
    elif op is ops.SDIV:
        broken[graph.EXACT] = term * args[1].term != args[0].term
    is_set = {flag: (flags & flag != 0).term for flag in (graph.NSW, graph.NUW, graph.EXACT, graph.INBOUNDS)}
    for flag in is_set.keys() - broken.keys():
        if z3.is_true(is_set[flag]):
            raise ProofError(f"there is no model of flag {flag} on {op}")
    return z3.Or(FALSE, *(z3.And(is_set[flag], term) for flag, term in broken.items()))


def _meaning(text, args, width):
    """The low bits of an expression from the opcode table."""
    size = args[0].type.bits
    scope = {name: signed(arg.term) for name, arg in zip("abc", args, strict=False)}
    scope |= {
        "W": size,
        "u": lambda n: _Unsigned(n.low(size)),
        "quotient": lambda a, b: _quotient(a, b, size),
    }
    term = None
    for run, result in explore(lambda: number(eval(text, scope)).low(width)):
        term = result if term is None else z3.If(z3.And(run.taken), result, term)
    return term


class _Unsigned(Number):
    """Z3 cannot see through a wide divider, so it is told only that a power of two divides by a shift."""

    def __init__(self, term):
        super().__init__(term.size() + 1, natural(term).low)
        self.term = term

    def __floordiv__(self, other):
        a, b = self.term, other.term
        opaque = z3.Function(f"udiv{a.size()}", a.sort(), a.sort(), a.sort())
        return natural(
            z3.If(b & b - 1 == 0, z3.LShR(a, (other.bit_length() - 1).low(a.size())), opaque(a, b))
        )

    def __mod__(self, other):
        a, b = self.term, other.term
        return natural(z3.If(b & b - 1 == 0, a & b - 1, a - b * (self // other).low(a.size())))


def _quotient(a, b, size):
    negative, flipped = bool(a < 0), bool(b < 0)
    result = _Unsigned((-a if negative else a).low(size)) // _Unsigned((-b if flipped else b).low(size))
    return result if negative == flipped else -result


def _wrap(n, width):
    return bits.wrap(n, width) if isinstance(n, int) else signed(n.low(width))


def _possible_bits(value):
    if not hasattr(value, "mask"):
        value.mask = z3.FreshConst(value.term.sort(), "mask")
    assume(value.term & ~value.mask == 0)
    return signed(value.mask)


MODELS = {
    "wrap": _wrap,
    "unsigned": lambda n, width: bits.unsigned(n, width) if isinstance(n, int) else natural(n.low(width)),
    "possible_bits": _possible_bits,
    "is_index": lambda value: True,  # Like `single_use`, it is about profit and promises nothing.
    "sheds": lambda value, bits: True,
}
BUILDER = SimpleNamespace(emit=instruction, fn=SimpleNamespace(const=constant, fire=lambda name: True))
