"""Writes each primitive as the LLVM instruction that it came from."""

from ophid.ir.graph import Value
from ophid.ir.primitives import primitive_of
from ophid.llvm.writer_lines import Lines
from ophid.llvm.writer_syntax import shape_text
from ophid.llvm.writer_trailer import Trailer


def primitive_text(out: Lines, trailer: Trailer, call: Value, args: list[str]) -> str:
    """Each of `args` has its type."""
    family, *words = primitive_of(call).split(".")
    result = shape_text(call.signature.result.shape)
    if family == "atomic":
        return _atomic(out, words[0], words[1], words[2], args)
    if family == "fence":
        return f"fence {words[0]}"
    if family == "va_arg":
        return f"va_arg {args[0]}, {result}"
    if family == "asm" and args:
        return _checksum(out, trailer, words[1], args) if words[0] == "crc32" else _query(out, words[0], args)
    if family == "asm":
        return f'call void asm sideeffect "{words[0]}", "~{{memory}}"()'
    if family == "x87" and words[0] != "sqrt":
        return _extended(words, args, result)
    name = {"x87": "sqrt.f80", "frame_address": "frameaddress.p0", "rounding_mode": "get.rounding"}[family]
    args = ["i32 0"] if family == "frame_address" else args
    trailer.declare(f"llvm.{name}", result, [arg.split()[0] for arg in args])
    return f"call {result} @llvm.{name}({', '.join(args)})"


def _checksum(out: Lines, trailer: Trailer, bits: str, args: list[str]) -> str:
    width = 64 if bits == "64" else 32
    name = f"llvm.x86.sse42.crc32.{width}.{bits}"
    trailer.declare(name, f"i{width}", [f"i{width}", f"i{bits}"])
    if width == 32:
        return f"call i32 @{name}({', '.join(args)})"
    wide = out.temporary(f"zext {args[0]} to i64")
    return f"trunc i64 {out.temporary(f'call i64 @{name}(i64 {wide}, {args[1]})')} to i32"


def _query(out: Lines, name: str, args: list[str]) -> str:
    outputs = ["ax", "bx", "cx", "dx"] if name == "cpuid" else ["ax", "dx"]
    found = "{ " + ", ".join(["i32"] * len(outputs)) + " }"
    constraints = "".join(f"={{{each}}}," for each in outputs) + "{ax},{cx}"
    answer = out.temporary(f'call {found} asm sideeffect "{name}", "{constraints}"({args[0]}, {args[1]})')
    last = out.temporary(f"extractvalue {found} {answer}, {len(outputs) - 1}")
    out.add("", f"store {found} {answer}, {args[2]}, align 4")
    return f"store i32 {last}, ptr {out.temporary(f'getelementptr i8, {args[2]}, i64 12')}, align 4"


def _atomic(out: Lines, name: str, ordering: str, type_: str, args: list[str]) -> str:
    align = f"align {int(type_[1:]) // 8}"
    if name == "load":
        return f"load atomic {type_}, {args[0]} {ordering}, {align}"
    if name == "store":
        return f"store atomic {args[1]}, {args[0]} {ordering}, {align}"
    if name != "cmpxchg":
        return f"atomicrmw {name} {', '.join(args)} {ordering}, {align}"
    on_failure = {"release": "monotonic", "acq_rel": "acquire"}.get(ordering, ordering)
    outcome = out.temporary(f"cmpxchg {', '.join(args)} {ordering} {on_failure}, {align}")
    return f"extractvalue {{ {type_}, i1 }} {outcome}, 0"


def _extended(words: list[str], args: list[str], result: str) -> str:
    if words[0] == "from":
        return f"{'sitofp' if words[1] == 'i64' else 'fpext'} {args[0]} to {result}"
    if words[0] == "to":
        return f"{'fptosi' if words[1] == 'i64' else 'fptrunc'} {args[0]} to {result}"
    opcode = f"fcmp {words[0]}" if result == "i1" else words[0]
    return f"{opcode} {args[0]}, {args[1].removeprefix('x86_fp80 ')}"
