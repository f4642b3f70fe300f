"""The extensions beyond SSE2 that selection can use, and which CPUs have them."""

from typing import Final

from ophid.machine.selector import Selector

POPCNT: Final = 1
LZCNT: Final = 2
BMI1: Final = 4
BMI2: Final = 8
AVX: Final = 16
AVX2: Final = 32

_BY_FLAG: Final = {"popcnt": POPCNT, "abm": LZCNT, "bmi1": BMI1, "bmi2": BMI2, "avx": AVX, "avx2": AVX2}
_BY_PREFIX: Final = (
    (POPCNT, "x86-64-v2 nehalem corei7 westmere silvermont goldmont tremont"),
    (POPCNT | AVX, "sandybridge ivybridge core-avx-i"),
    (
        POPCNT | LZCNT | BMI1 | BMI2 | AVX | AVX2,
        "x86-64-v3 x86-64-v4 haswell core-avx2 broadwell skylake cannonlake cascadelake cooperlake icelake "
        "tigerlake rocketlake alderlake raptorlake meteorlake sapphirerapids graniterapids znver",
    ),
)


def features_of(cpu: str) -> int:
    """A name that is not listed gets the baseline, which runs everywhere."""
    if cpu == "native":
        return _reported()
    return next((features for features, names in _BY_PREFIX if cpu.startswith(tuple(names.split()))), 0)


def _reported() -> int:
    """The kernel lists AVX only if it also saves the wider registers."""
    try:
        with open("/proc/cpuinfo", encoding="ascii", errors="replace") as file:
            flags = next((line for line in file if line.startswith("flags")), "").split()
    except OSError:
        return 0
    return sum([feature for flag, feature in _BY_FLAG.items() if flag in flags])


def has(s: Selector, feature: int) -> bool:
    return s.target.features & feature != 0
