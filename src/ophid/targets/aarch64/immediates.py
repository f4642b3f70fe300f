"""Which constants fit inside an instruction, and as what bits. A `…_field` is NO_FIT for the rest."""

from typing import Final

from ophid.ir.bits import is_pow2, log2, trailing_zeros, wrap

NO_FIT: Final = -1


def arithmetic_field(number: int) -> int:
    """For `add`, `sub` and `cmp`: twelve bits, which may be shifted left by twelve."""
    if 0 <= number < 1 << 12:
        return number
    if 0 < number < 1 << 24 and number & 0xFFF == 0:
        return 1 << 12 | number >> 12
    return NO_FIT


def logical_field(number: int, width: int) -> int:
    """For `and`, `orr` and `eor`: a rotated run of ones, in an element of 2 to 64 bits that is repeated.

    The result is `N:immr:imms`. Operations of fewer than 32 bits are done at 32.
    """
    size = 64 if width == 64 else 32
    element = wrap(number, size)
    while size > 2 and wrap(element, size // 2) == element >> size // 2:
        size //= 2
        element >>= size
    run = element if element >= 0 else ~element  # Ones that wrap around leave zeros that do not.
    if run == 0:
        return NO_FIT
    start = trailing_zeros(run, size)
    if not is_pow2((run >> start) + 1):
        return NO_FIT
    ones = run.bit_length() - start
    if element < 0:
        start, ones = start + ones, size - ones
    return (size & 64) << 6 | -start % size << 6 | -2 * size & 63 | ones - 1


def float_field(bits: int, width: int) -> int:
    """For `fmov`: a sign, an exponent from -3 to 4, and four bits of fraction."""
    fraction_bits, bias = (52, 1023) if width == 64 else (23, 127)
    top = bits >> fraction_bits - 4
    exponent = (top >> 4 & 2 * bias + 1) - bias
    if top << fraction_bits - 4 != bits or not -3 <= exponent <= 4:
        return NO_FIT
    return (0x80 if bits < 0 else 0) | (exponent - 1 & 7) << 4 | top & 15


def halfwords_to_set(number: int, width: int, background: int) -> list[int]:
    """The positions of the 16-bit pieces that differ from `background`."""
    return [shift for shift in range(0, width, 16) if number >> shift & 0xFFFF != background]


def fits_arithmetic(number: int) -> bool:
    """A negative one turns `add` to `sub`, `cmp` to `cmn`, and the reverse."""
    return arithmetic_field(abs(number)) != NO_FIT


def fits_logical(number: int, width: int) -> bool:
    return logical_field(number & 1 if width == 1 else number, width) != NO_FIT


def mask_length(number: int) -> int:
    """How many ones it has, if they are all at the bottom and it is positive. Otherwise zero."""
    return number.bit_length() if is_pow2(number + 1) else 0


def field_from(lowest: int, length: int, width: int) -> int:
    """What makes `ubfm` or `sbfm` move a field down to bit zero. It ends at `width` at the latest."""
    return lowest << 6 | min(lowest + length, width) - 1


def field_to(lowest: int, length: int, width: int) -> int:
    """What makes them move the bottom of a register up into a field, with zeros below."""
    size = max(width, 32)
    return -lowest % size << 6 | min(length, size - lowest) - 1


def access_scale(width: int) -> int:
    """The logarithm of the bytes that a load or store moves."""
    return log2(width + 7 >> 3)


def fits_offset(offset: int, scale: int) -> bool:
    """Whether one load or store of `1 << scale` bytes reaches so far from its base."""
    return -256 <= offset < 256 or fits_scaled(offset, scale)


def fits_scaled(offset: int, scale: int) -> bool:
    return 0 <= offset < 4096 << scale and offset & (1 << scale) - 1 == 0
