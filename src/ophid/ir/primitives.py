"""Primitives: operations that no pass needs to understand, so they have no opcode.

Each is a call of a reserved name, with the effects that it has. A target expands it in line, and the
interpreter and the LLVM writer know it by the words of its name:

    atomic.OP.ORDERING.TYPE   `load`, `store`, `cmpxchg` (address, expected, new), and `xchg add and or xor`.
                              All but `store` give what the memory held. The orderings are LLVM's.
    fence.ORDERING
    x87.OP                    `fadd fsub fmul fdiv sqrt` and `oeq olt ole uno`, on `x86_fp80`.
    x87.from.TYPE, x87.to.TYPE    For `i64`, `f32` and `f64`.
    va_arg.TYPE               The next argument, from the address of a `va_list`.
    frame_address             Of this call's frame record: the caller's record, and then the return address.
    rounding_mode             As `FLT_ROUNDS`.
    asm.TEXT                  One instruction with no operands in registers, such as `pause`.
    asm.cpuid, asm.xgetbv, asm.rdtsc    They take eax, ecx, and where to store eax, ebx, ecx and edx.
    asm.crc32.BITS            The CRC-32C of so many more bits.
"""

from typing import Final

from ophid.ir.graph import Value
from ophid.ir.ops import ADDR

PREFIX: Final = "ophid.primitive."


def primitive_of(call: Value) -> str:
    """Its name without the prefix, or nothing for an ordinary call."""
    target = call.args[0]
    if target.op is ADDR and target.symbol.name.startswith(PREFIX):
        return target.symbol.name[len(PREFIX) :]
    return ""
