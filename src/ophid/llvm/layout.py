"""The data layout: how a module aligns its scalars."""

import re
from typing import Final, final

from ophid.ir.bits import is_pow2
from ophid.llvm.tokens import Tokens, is_integer, shown

_NATURAL: Final = {"i1": 1, "i8": 1, "i16": 2, "i32": 4, "i64": 8, "i128": 16, "p": 8, "a": 1}
_IRRELEVANT: Final = re.compile(r"e|m|ni|(?:[nsSAPG]|p[eu]*|F[in])[0-9]+")


@final
class DataLayout:
    """Natural alignment, as on both our CPUs, until `read` says otherwise."""

    def __init__(self) -> None:
        self._alignments = _NATURAL.copy()  # In bytes, by the head of a specification.

    def read(self, tokens: Tokens) -> str:
        at = tokens.at
        text = tokens.string()
        if not text:
            return text
        self._alignments["i64"] = 4  # LLVM's defaults, for what a layout leaves out.
        del self._alignments["i128"]
        for specification in text.split("-"):
            problem = self._apply(specification.split(":"))
            if problem:
                raise tokens.error_at(at, f"'{shown(specification)}' in the data layout {problem}")
        return text

    def _apply(self, fields: list[str]) -> str:
        head = {"p0": "p", "a0": "a"}.get(fields[0], fields[0])
        if head == "E":
            return "means big-endian, which is not supported"
        if head[:1] in ("A", "P", "G") and head[1:] != "0":
            return "names an address space, which is not supported"
        if head == "p":
            if fields[1:2] != ["64"] or fields[4:] not in ([], ["64"]):
                return "is not supported: pointers must have 64 bits"
            fields = fields[1:]
        elif head != "a" and head[:1] not in ("i", "f", "v"):
            return "" if _IRRELEVANT.fullmatch(head) else "is malformed"
        elif head != "a" and not is_integer(head[1:]):
            return "is malformed"
        if len(fields) < 2 or not is_integer(fields[1]):
            return "is malformed"
        bits = int(fields[1]) or 8
        if bits < 8 or bits > 1 << 16 or not is_pow2(bits):
            return "is not a valid alignment"
        self._alignments[head] = bits // 8
        return ""

    def align_of(self, head: str, size: int) -> int:
        """For a float, a vector, a pointer (`p`) or the least of any struct (`a`)."""
        return self._alignments.get(head, 1 << (size - 1).bit_length())

    def align_of_integer(self, bits: int) -> int:
        """That of the next width that the layout names, or else of the widest."""
        heads = {int(head[1:]): head for head in self._alignments if head.startswith("i")}
        wider = [width for width in heads if width >= bits]
        return self._alignments[heads[min(wider) if wider else max(heads)]]
