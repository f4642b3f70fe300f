"""What has an address and a name: the part that all symbols share, variables, and aliases."""

from typing import Final, final

# Linkages, by LLVM's names.
EXTERNAL: Final = "external"
INTERNAL: Final = "internal"
PRIVATE: Final = "private"
AVAILABLE_EXTERNALLY: Final = "available_externally"  # May be inlined, and must not be emitted.
EXTERN_WEAK: Final = "extern_weak"  # A declaration whose address may be null.
REPLACEABLE: Final = ("weak", "linkonce", "common")  # The linker may pick a different definition.
EQUIVALENT: Final = ("weak_odr", "linkonce_odr")  # It may pick another, which means the same.
DISCARDABLE: Final = (INTERNAL, PRIVATE, AVAILABLE_EXTERNALLY, "linkonce", "linkonce_odr")


class Symbol:
    def __init__(self, name: str) -> None:
        self.name = name  # Bytes that are not UTF-8 are held as surrogates (`surrogateescape`).
        self.linkage = EXTERNAL
        self.visibility = "default"  # Or "hidden", or "protected".
        self.dso_local = False
        self.unnamed_addr = False  # Only its contents matter, not its address.
        self.thread_local = False  # Reached by `thread_addr`, never by `addr`.
        self.thread_model = ""  # Such as "initialexec", if the source names one.
        self.interposable = False  # The dynamic linker may put another library's definition in its place.
        self.retained = False  # In `llvm.used`: stays although nothing refers to it.
        self.section = ""
        self.align = 1
        self.loc = 0

    @property
    def is_defined(self) -> bool:
        raise NotImplementedError

    @property
    def is_local(self) -> bool:
        """Whether other modules cannot name it."""
        return self.linkage == INTERNAL or self.linkage == PRIVATE

    @property
    def is_emitted(self) -> bool:
        return self.is_defined and self.linkage != AVAILABLE_EXTERNALLY

    @property
    def is_final(self) -> bool:
        """Whether the optimiser may rely on the definition that it sees."""
        return self.is_defined and self.linkage not in REPLACEABLE and not self.interposable

    def __repr__(self) -> str:
        return f"@{self.name}"


@final
class Chunk:
    """Bytes of an initialiser."""

    def __init__(self, offset: int, data: bytes) -> None:
        self.offset = offset
        self.data = data


@final
class Pointer:
    """Eight bytes of an initialiser that hold an address, or four that hold its distance from themselves."""

    def __init__(self, offset: int, symbol: Symbol, addend: int, is_relative: bool = False) -> None:
        self.is_relative = is_relative
        self.offset = offset
        self.symbol = symbol
        self.addend = addend


@final
class Variable(Symbol):
    """Global data. It is zero wherever no chunk or pointer says otherwise, so a huge array costs nothing."""

    def __init__(self, name: str, size: int = 0, align: int = 1) -> None:
        super().__init__(name)
        self.size = size
        self.align = align
        self.constant = False
        self.initialized = False  # False for a declaration.
        self.chunks: list[Chunk] = []  # In order of offset, and disjoint. None is all zeros.
        self.pointers: list[Pointer] = []  # In order of offset. They override the chunks.

    @property
    def is_defined(self) -> bool:
        return self.initialized


@final
class Alias(Symbol):
    """Another name for a place in a function or variable of this module. No pass looks through it."""

    def __init__(self, name: str, size: int, is_ifunc: bool) -> None:
        super().__init__(name)
        self.size = size
        self.is_ifunc = is_ifunc  # Then it names the function that `target` returns when the program loads.
        self.target: Symbol = self  # Never an alias, once the module is complete.
        self.offset = 0

    @property
    def is_defined(self) -> bool:
        return True
