"""What the programs around ophid (clang, the linker, capstone) need to be told of each CPU."""

from typing import Final, final


@final
class Toolchain:
    def __init__(self, triple: str, vector_macros: list[str], capstone: tuple[str, str]) -> None:
        self.triple = triple  # As Debian spells it: its cross compiler is TRIPLE-gcc.
        self.vector_macros = vector_macros  # Headers that see these pick intrinsics, which ophid refuses.
        self.capstone = capstone  # The names of its architecture and mode.


# All but the first three are defined only after a flag such as -mavx2.
_X86_EXTENSIONS: Final = """MMX SSE SSE2 SSE3 SSSE3 SSE4_1 SSE4_2 SSE4A AVX AVX2 FMA F16C XOP AVXVNNI AVX512F
    AVX512BW AVX512CD AVX512DQ AVX512VL AVX512VBMI AVX512VBMI2 AVX512VNNI AVX512VPOPCNTDQ AES VAES PCLMUL
    VPCLMULQDQ SHA GFNI CRC32 BMI BMI2 ADX"""

TOOLCHAINS: Final = {
    "x86_64": Toolchain(
        "x86_64-linux-gnu",
        [f"__{name}__" for name in _X86_EXTENSIONS.split()],
        ("CS_ARCH_X86", "CS_MODE_64"),
    ),
    "aarch64": Toolchain(
        "aarch64-linux-gnu",
        ["__ARM_NEON", "__ARM_NEON__", "__ARM_NEON_FP", "__ARM_NEON_SVE_BRIDGE"],
        ("CS_ARCH_ARM64", "CS_MODE_ARM"),
    ),
}
