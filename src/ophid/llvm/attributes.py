"""Attributes. Each is kept, known to be safe to ignore, or refused; an unknown word ends the list."""

from typing import Final, final

from ophid.ir.effects import ANY_EFFECTS, MEMORY, NO_EFFECTS, Effects
from ophid.ir.graph import (
    ALWAYS_INLINE,
    COLD,
    INLINE_HINT,
    NO_BUILTIN,
    NO_INLINE,
    NO_RETURN,
    PROTECT_ALWAYS,
    PROTECT_STACK,
    RETURNS_TWICE,
    STRICT_FP,
    WILL_RETURN,
)
from ophid.ir.signature import BYVAL, NOALIAS, SIGNEXT, SRET, ZEROEXT, Param
from ophid.llvm.outline import Entity
from ophid.llvm.tokens import GROUP, LABEL, STRING, WORD, Tokens, is_integer
from ophid.llvm.type_table import TypeTable
from ophid.llvm.types import INTEGER, POINTER, LlvmType

# A function's attributes are one integer: the flags of `ir/graph.py`, and these above them.
NO_READS: Final = 1 << 30
NO_WRITES: Final = 1 << 31
HAS_AVX: Final = 1 << 32  # It changes where wide vectors are passed.
_NO_ACCESS: Final = NO_READS | NO_WRITES
_ACCESSES: Final = {"none": _NO_ACCESS, "read": NO_WRITES, "write": NO_READS, "readwrite": 0}

_REFUSED: Final = -1


def _table(ignored: str, refused: str, kept: dict[str, int]) -> dict[str, int]:
    return dict.fromkeys(ignored.split(), 0) | dict.fromkeys(refused.split(), _REFUSED) | kept


_OF_VALUES: Final = _table(
    ignored="""align alignstack allocalign allocptr captures dead_on_return dead_on_unwind dereferenceable
        dereferenceable_or_null elementtype immarg initializes nocapture noext nofpclass nofree nonnull
        noundef range readnone readonly returned writable writeonly""",
    refused="byref inalloca inreg nest preallocated swiftasync swifterror swiftself",
    kept={"signext": SIGNEXT, "zeroext": ZEROEXT, "byval": BYVAL, "sret": SRET, "noalias": NOALIAS},
)
_OF_FUNCTIONS: Final = _table(
    ignored="""alignstack allockind allocsize argmemonly builtin convergent disable_sanitizer_instrumentation
        hot inaccessiblemem_or_argmemonly inaccessiblememonly jumptable memory minsize mustprogress
        nocallback nocf_check nocreateundeforpoison nodivergencesource noduplicate nofree noimplicitfloat
        nomerge nonlazybind nooutline noprofile norecurse noredzone nosanitize_bounds nosanitize_coverage
        nosync nounwind optdebug optforfuzzing optnone optsize sanitize_address sanitize_hwaddress
        sanitize_memory sanitize_thread skipprofile speculatable uwtable vscale_range""",
    refused="""fn_ret_thunk_extern naked null_pointer_is_valid presplitcoroutine safestack sanitize_memtag
        shadowcallstack speculative_load_hardening""",
    kept={
        "alwaysinline": ALWAYS_INLINE,
        "cold": COLD,
        "inlinehint": INLINE_HINT,
        "nobuiltin": NO_BUILTIN,
        "noinline": NO_INLINE,
        "noreturn": NO_RETURN,
        "readnone": _NO_ACCESS,
        "readonly": NO_WRITES,
        "returns_twice": RETURNS_TWICE,
        "ssp": PROTECT_STACK,
        "sspreq": PROTECT_ALWAYS,
        "sspstrong": PROTECT_STACK,
        "strictfp": STRICT_FP,
        "willreturn": WILL_RETURN,
        "writeonly": NO_READS,
    },
)
_REFUSED_STRINGS: Final = frozenset(
    """"interrupt" "no_caller_saved_registers" "no_callee_saved_registers" "split-stack" "thunk"
    "use-soft-float" "aarch64_pstate_sm_enabled" "aarch64_pstate_sm_body" """.split()
)
_FAST_MATH: Final = frozenset(["fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"])
_C_CONVENTIONS: Final = ("ccc", "fastcc", "coldcc")
_ODD_CONVENTIONS: Final = ("cc", "cc10", "cc11", "aarch64_vector_pcs", "aarch64_sve_vector_pcs")


def flags_in(attributes: int) -> int:
    return attributes & ~(_NO_ACCESS | HAS_AVX)


def effects_in(attributes: int, params: list[Param]) -> Effects:
    if attributes & NO_READS and any(param.attributes & BYVAL for param in params):
        attributes &= ~NO_READS  # Making the copy reads memory, whatever the callee does.
    if attributes & NO_READS:
        return NO_EFFECTS if attributes & NO_WRITES else MEMORY.write
    return MEMORY.read if attributes & NO_WRITES else ANY_EFFECTS


def skip_fast_math(tokens: Tokens) -> None:
    """These flags only permit: exact IEEE arithmetic satisfies them all."""
    while tokens.kind == WORD and tokens.text in _FAST_MATH:
        tokens.advance()


@final
class Attributes:
    def __init__(self, tokens: Tokens, types: TypeTable) -> None:
        self._tokens = tokens
        self._types = types
        self._groups: dict[str, int] = {}
        # What `read_for_value` last found.
        self.align = 0
        self._kept = 0
        self._stack_align = 0
        self._pointee = types.void
        self._at = 0

    def define_group(self, entity: Entity) -> None:
        tokens = self._tokens
        entity.open(tokens)
        tokens.advance()
        if tokens.kind != GROUP:
            raise tokens.expected("the number of an attribute group")
        name = tokens.take()
        tokens.expect("=")
        tokens.expect("{")
        self._groups[name] = self._groups.get(name, 0) | self.read_for_function()
        if tokens.kind == WORD:
            raise tokens.unsupported(f"the attribute '{tokens.text}'")
        tokens.expect("}")
        entity.close(tokens)

    def read_convention(self) -> str:
        """The calling convention, if one is written. Those that we take pass arguments as C does."""
        tokens = self._tokens
        text = tokens.text
        if tokens.kind != WORD or not (text.endswith("cc") or text in _ODD_CONVENTIONS):
            return ""
        if text not in _C_CONVENTIONS:
            raise tokens.unsupported(f"the calling convention '{text}'")
        return tokens.take()

    def read_for_function(self) -> int:
        tokens = self._tokens
        found = 0
        while True:
            text = tokens.text
            if tokens.kind == GROUP and (text in self._groups or is_integer(text.removeprefix("#"))):
                found |= self._groups.get(tokens.take(), 0)  # As in LLVM, an undefined group is empty.
            elif tokens.kind == STRING:
                found |= self._read_quoted()
            elif tokens.kind == WORD and text in _OF_FUNCTIONS:
                found |= self._take(_OF_FUNCTIONS)
                if text == "memory":
                    found |= self._read_memory()
                elif text == "alignstack":
                    at = tokens.at
                    if self._read_alignment() > 16:
                        raise tokens.error_at(at, "alignstack above 16 is not supported on a function")
                elif tokens.text == "(":
                    tokens.skip_group()
            else:
                return found

    def _take(self, table: dict[str, int]) -> int:
        meaning = table[self._tokens.text]
        if meaning == _REFUSED:
            raise self._tokens.unsupported(f"the attribute '{self._tokens.text}'")
        self._tokens.advance()
        return meaning

    def _read_quoted(self) -> int:
        tokens = self._tokens
        at = tokens.at
        key = tokens.take()
        value = tokens.string() if tokens.accept("=") else ""
        if key in _REFUSED_STRINGS and value != "false":
            raise tokens.error_at(at, f"the attribute {key} is not supported")
        if key == '"target-features"' and "+avx" in value:
            return HAS_AVX
        return NO_BUILTIN if key.startswith('"no-builtin') else 0

    def _read_memory(self) -> int:
        """What holds for every location that `memory(...)` names."""
        tokens = self._tokens
        tokens.expect("(")
        promises, first = _NO_ACCESS, True
        while tokens.next_item(")", first):
            first = False
            if tokens.kind == LABEL:
                tokens.advance()
            if tokens.text not in _ACCESSES:
                raise tokens.expected("none, read, write or readwrite")
            promises &= _ACCESSES[tokens.take()]
        return promises

    def _read_alignment(self) -> int:
        tokens = self._tokens
        bracketed = not tokens.accept("=") and tokens.accept("(")
        align = tokens.alignment()
        if bracketed:
            tokens.expect(")")
        return align

    def read_for_value(self) -> None:
        """Read the attributes of a parameter, argument or result, for `param`."""
        tokens = self._tokens
        self.align = self._kept = self._stack_align = 0
        self._at = tokens.at
        while tokens.kind == STRING or (tokens.kind == WORD and tokens.text in _OF_VALUES):
            if tokens.kind == STRING:
                self._read_quoted()
                continue
            text = tokens.text
            meaning = self._take(_OF_VALUES)
            self._kept |= meaning
            if text == "align":
                self.align = self._read_alignment()
            elif text == "alignstack":
                self._stack_align = self._read_alignment()
            elif meaning & (BYVAL | SRET):
                tokens.expect("(")
                self._pointee = self._types.read_sized()
                tokens.expect(")")
            elif tokens.text == "(":
                tokens.skip_group()

    def param(self, type_: LlvmType) -> Param:
        """A value of this type with the attributes last read."""
        kept = self._kept
        if kept == 0 and self._stack_align == 0:
            return type_.param()
        extension = kept & (SIGNEXT | ZEROEXT)
        if extension == SIGNEXT | ZEROEXT or kept & (BYVAL | SRET) == BYVAL | SRET:
            raise self._tokens.error_at(self._at, "these attributes contradict each other")
        if (extension and type_.kind != INTEGER) or (kept != extension and type_.kind != POINTER):
            raise self._tokens.error_at(self._at, f"these attributes do not apply to {type_}")
        param = Param(type_.param().shape, kept)
        param.stack_align = self._stack_align
        if kept & (BYVAL | SRET):
            param.pointee_size = self._pointee.size
            param.pointee_align = self.align or self._pointee.align
        return param

    def result(self, type_: LlvmType) -> Param:
        if self._kept & (BYVAL | SRET):
            raise self._tokens.error_at(self._at, "byval and sret do not apply to a result")
        return self.param(type_)
