"""The integer intrinsics behind <immintrin.h>, for libraries that use them without asking the compiler.

The headers write most of SSE and AVX as generic vector code. These are the common ones that they cannot.
Like all vector code they are done lane by lane, so they are correct on any CPU, and no faster than plain C.
"""

import re
from collections.abc import Callable
from functools import reduce
from typing import Final, final

from ophid.ir.graph import Value
from ophid.ir.ops import ADD, AND, ASHR, CONST, EQ, LSHR, MUL, NE, OR, SHL, SLT, SUB, ULT, XOR, Op
from ophid.llvm.cpu_queries import ask
from ophid.llvm.integers import Integers
from ophid.llvm.lanes import Lanes, lanes_of, to_bits
from ophid.llvm.types import INTEGER, VECTOR, LlvmType

Parts = list[Value]

_NAME: Final = re.compile(
    r"@llvm\.x86\.(?:(?:sse|sse2|ssse3|sse41|sse42|avx|avx2|avx512)\.)?(.+?)(?:\.(?:128|256|512))?"
)
_WIDTHS: Final = {"b": 8, "w": 16, "d": 32, "q": 64}
_SHIFTS: Final = {"ll": SHL, "rl": LSHR, "ra": ASHR}


@final
class _Call:
    """Each method gives the lanes of the result, from the lanes of the arguments."""

    def __init__(self, ints: Integers, name: str, types: list[LlvmType], args: list[Parts]) -> None:
        self.ints = ints
        self.name = name
        self.types = types
        self.bits = types[0].element.bits if types else 0
        self.args = [
            lanes_of(ints, type_, parts) if type_.kind == VECTOR else [parts]
            for type_, parts in zip(types, args, strict=True)
        ]

    def _widened(self, index: int, bits: int, signed: bool) -> Lanes:
        return [self.ints.resize(lane, self.bits, bits, signed) for lane in self.args[index]]

    def _fold(self, op: Op, bits: int, lanes: Lanes) -> Parts:
        return reduce(lambda a, b: self.ints.binary(op, bits, a, b), lanes)

    def _clamp(self, lane: Parts, bits: int, low: int, high: int) -> Parts:
        ints = self.ints
        least, most = ints.const(bits, low), ints.const(bits, high)
        lane = ints.select(ints.compare(SLT, bits, lane, least), least, lane)
        return ints.select(ints.compare(SLT, bits, most, lane), most, lane)

    def shift(self) -> Lanes:
        """Unlike LLVM's, a count of the width or more is defined: it shifts every bit out."""
        ints, bits, op = self.ints, self.bits, _SHIFTS[self.name[2:4]]
        counts = self.args[1]
        if self.name[4] == "v":
            width = bits
        else:
            whole = to_bits(ints, self.types[1], [part for lane in counts for part in lane])
            width, counts = whole[0].type.bits, [whole[:1]] * len(self.args[0])
        lanes = []
        for lane, count in zip(self.args[0], counts, strict=True):
            fits = ints.compare(ULT, width, count, ints.const(width, bits))
            safe = ints.select(fits, ints.resize(count, width, bits), ints.const(bits, bits - 1))
            shifted = ints.binary(op, bits, lane, safe)
            lanes.append(shifted if op is ASHR else ints.select(fits, shifted, ints.const(bits, 0)))
        return lanes

    def pack(self) -> Lanes:
        half, count = self.bits // 2, 128 // self.bits
        low = 0 if self.name.startswith("packus") else -1 << half - 1
        return [
            self.ints.resize(self._clamp(lane, self.bits, low, low + (1 << half) - 1), self.bits, half)
            for first in range(0, len(self.args[0]), count)
            for source in self.args
            for lane in source[first : first + count]
        ]

    def _products(self, signed: tuple[bool, bool]) -> Lanes:
        pairs = zip(self._widened(0, 32, signed[0]), self._widened(1, 32, signed[1]), strict=True)
        return [self.ints.binary(MUL, 32, a, b) for a, b in pairs]

    def multiply_high(self) -> Lanes:
        signed = self.name == "pmulh.w"
        highs = [self.ints.with_const(LSHR, 32, each, 16) for each in self._products((signed, signed))]
        return [self.ints.resize(each, 32, 16) for each in highs]

    def multiply_add(self) -> Lanes:
        products = self._products((self.bits == 16, True))
        sums = [self._fold(ADD, 32, products[first : first + 2]) for first in range(0, len(products), 2)]
        if self.bits == 16:
            return sums
        return [self.ints.resize(self._clamp(each, 32, -32768, 32767), 32, 16) for each in sums]

    def average(self) -> Lanes:
        ints = self.ints
        pairs = zip(self._widened(0, 32, False), self._widened(1, 32, False), strict=True)
        sums = [self._fold(ADD, 32, [a, b, ints.const(32, 1)]) for a, b in pairs]
        return [ints.resize(ints.with_const(LSHR, 32, each, 1), 32, self.bits) for each in sums]

    def sum_differences(self) -> Lanes:
        pairs = zip(self._widened(0, 64, False), self._widened(1, 64, False), strict=True)
        distances = [self.ints.magnitude(64, self.ints.binary(SUB, 64, a, b)) for a, b in pairs]
        return [self._fold(ADD, 64, distances[first : first + 8]) for first in range(0, len(distances), 8)]

    def shuffle_bytes(self) -> Lanes:
        ints, lanes = self.ints, []
        for first in range(0, len(self.args[0]), 16):
            table = [part for lane in self.args[0][first : first + 16] for part in lane]
            low, high = to_bits(ints, ints.types.vector(16, self.types[0].element, 0), table)
            for index in self.args[1][first : first + 16]:
                is_low = ints.compare(EQ, 8, ints.with_const(AND, 8, index, 8), ints.const(8, 0))
                position = ints.with_const(SHL, 64, ints.resize(ints.with_const(AND, 8, index, 7), 8, 64), 3)
                byte = ints.resize(ints.binary(LSHR, 64, ints.select(is_low, [low], [high]), position), 64, 8)
                lanes.append(ints.select(ints.is_negative(8, index), ints.const(8, 0), byte))
        return lanes

    def blend(self) -> Lanes:
        rows = zip(*self.args, strict=True)
        return [self.ints.select(self.ints.is_negative(8, mask), b, a) for a, b, mask in rows]

    def signs(self) -> Lanes:
        ints, bits = self.ints, self.bits
        numbers = [to_bits(ints, self.types[0].element, lane) for lane in self.args[0]]
        signs = [ints.resize(ints.with_const(LSHR, bits, each, bits - 1), bits, 32) for each in numbers]
        return [self._fold(OR, 32, [ints.with_const(SHL, 32, each, at) for at, each in enumerate(signs)])]

    def test(self) -> Lanes:
        ints, flip = self.ints, -1 if self.name == "ptestc" else 0
        pairs = zip(*self.args, strict=True)
        common = [ints.binary(AND, 64, ints.with_const(XOR, 64, a, flip), b) for a, b in pairs]
        is_any = ints.compare(NE, 64, self._fold(OR, 64, common), ints.const(64, 0))
        return [ints.select(is_any, ints.const(32, 0), ints.const(32, 1))]

    def ternary_logic(self) -> Lanes:
        """The last argument is a truth table. Any function of bits is an exclusive or of their products."""
        ints, bits = self.ints, self.bits
        terms = self.args[3][0][0].imm & 255
        for step, lower in ((1, 0x55), (2, 0x33), (4, 0x0F)):
            terms ^= (terms & lower) << step
        lanes = []
        for row in zip(*self.args[:3], strict=True):
            factors = [
                [row[2 - at] for at in range(3) if term >> at & 1] for term in range(8) if terms >> term & 1
            ]
            products = [self._fold(AND, bits, each or [ints.const(bits, -1)]) for each in factors]
            lanes.append(self._fold(XOR, bits, products or [ints.const(bits, 0)]))
        return lanes

    def query(self) -> Lanes:
        """The answer is in edx and eax."""
        ints = self.ints
        low, high = ask(ints, self.name, {"cx": self.args[0][0]} if self.args else {}, ["ax", "dx"])
        upper = ints.with_const(SHL, 64, ints.resize([high], 32, 64), 32)
        return [ints.binary(OR, 64, upper, ints.resize([low], 32, 64))]

    def checksum(self) -> Lanes:
        """This one is the real instruction: programs choose it, over their own tables, for its speed."""
        ints, word = self.ints, self.ints.types.integer(32)
        args = [ints.resize(self.args[0][0], self.bits, 32), self.args[1][0]]
        crc = ints.call_primitive(f"asm.crc32.{self.types[1].bits}", word, [word, self.types[1]], args)
        return [ints.resize(crc, 32, self.bits)]


# Each with its result and arguments. `vN` is a vector of N-bit lanes, all of one size, and `xN` one of 128
# bits; `iN` is an integer and `k` a constant one.
_INTRINSICS: Final[dict[str, tuple[Callable[[_Call], Lanes], str]]] = {
    **{
        f"ps{direction}{form}.{letter}": (_Call.shift, f"v{bits} v{bits} {count}")
        for direction in _SHIFTS
        for letter, bits in _WIDTHS.items()
        for form, count in (("i", "i32"), ("", f"x{bits}"), ("v", f"v{bits}"))
    },
    **dict.fromkeys(["packsswb", "packuswb"], (_Call.pack, "v8 v16 v16")),
    **dict.fromkeys(["packssdw", "packusdw"], (_Call.pack, "v16 v32 v32")),
    **dict.fromkeys(["pmulh.w", "pmulhu.w"], (_Call.multiply_high, "v16 v16 v16")),
    "pmadd.wd": (_Call.multiply_add, "v32 v16 v16"),
    "pmadd.ub.sw": (_Call.multiply_add, "v16 v8 v8"),
    "pavg.b": (_Call.average, "v8 v8 v8"),
    "pavg.w": (_Call.average, "v16 v16 v16"),
    "psad.bw": (_Call.sum_differences, "v64 v8 v8"),
    "pshuf.b": (_Call.shuffle_bytes, "v8 v8 v8"),
    "pblendvb": (_Call.blend, "v8 v8 v8 v8"),
    "pmovmskb": (_Call.signs, "i32 v8"),
    "movmsk.ps": (_Call.signs, "i32 v32"),
    "movmsk.pd": (_Call.signs, "i32 v64"),
    **dict.fromkeys(["ptestz", "ptestc"], (_Call.test, "i32 v64 v64")),
    "pternlog.d": (_Call.ternary_logic, "v32 v32 v32 v32 k"),
    "pternlog.q": (_Call.ternary_logic, "v64 v64 v64 v64 k"),
    **{f"crc32.32.{bits}": (_Call.checksum, f"i32 i32 i{bits}") for bits in (8, 16, 32)},
    "xgetbv": (_Call.query, "i64 i32"),
    "rdtsc": (_Call.query, "i64"),
    "crc32.64.64": (_Call.checksum, "i64 i64 i64"),
}


def known_name(token: str) -> str:
    """Without its extension and size, or nothing if we lack it."""
    found = _NAME.fullmatch(token)
    return found[1] if found and found[1] in _INTRINSICS else ""


def lower_x86(
    ints: Integers, name: str, result: LlvmType, types: list[LlvmType], args: list[Parts]
) -> Parts | None:
    """None if the types are wrong."""
    method, form = _INTRINSICS[name]
    words = form.split()
    if len(words) != len(types) + 1 or (words[-1] == "k" and not all(part.op is CONST for part in args[-1])):
        return None
    for word, type_ in zip(words, [result, *types], strict=True):
        if word[0] in "ik":
            fits = type_.name == ("i32" if word == "k" else word)
        else:
            size = 128 if word[0] == "x" else types[0].bits
            is_lane = type_.element.kind == INTEGER or name.startswith("movmsk")
            fits = type_.kind == VECTOR and type_.bits == size in (128, 256, 512)
            fits = fits and is_lane and type_.element.bits == int(word[1:])
        if not fits or (method is _Call.signs and types[0].bits > 256):
            return None
    return [part for lane in method(_Call(ints, name, types, args)) for part in lane]
