"""What the programs around ophid (clang, the linker, capstone) need to be told of each CPU."""

from typing import Final, final


@final
class Toolchain:
    def __init__(self, triple: str, vector_macros: list[str], capstone: tuple[str, str]) -> None:
        self.triple = triple  # As Debian spells it: its cross compiler is TRIPLE-gcc.
        self.vector_macros = vector_macros  # Headers that see these pick vector code, which ophid refuses.
        self.capstone = capstone  # The names of its architecture and mode.


TOOLCHAINS: Final = {
    "x86_64": Toolchain(
        "x86_64-linux-gnu", ["__MMX__", "__SSE__", "__SSE2__"], ("CS_ARCH_X86", "CS_MODE_64")
    ),
    "aarch64": Toolchain(
        "aarch64-linux-gnu",
        ["__ARM_NEON", "__ARM_NEON__", "__ARM_NEON_FP", "__ARM_NEON_SVE_BRIDGE"],
        ("CS_ARCH_ARM64", "CS_MODE_ARM"),
    ),
}
