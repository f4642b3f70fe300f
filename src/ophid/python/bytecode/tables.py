"""The exception table of a code object. Its numbers have six bits to a byte, highest first."""

# Start, end and target in code units; and the stack's depth, above a bit for whether the offset is saved.
Entry = tuple[int, int, int, int]

_MORE = 64
_STARTS_ENTRY = 128


def read_handlers(table: bytes) -> list[Entry]:
    if not table:
        return []
    numbers, number = [], 0
    for byte in table:
        number = number << 6 | byte & 63
        if not byte & _MORE:
            numbers.append(number)
            number = 0
    columns = zip(numbers[::4], numbers[1::4], numbers[2::4], numbers[3::4], strict=True)
    return [(start, start + length, target, depth) for start, length, target, depth in columns]


def write_handlers(entries: list[Entry]) -> bytes:
    table = bytearray()
    for start, end, target, depth in entries:
        first = len(table)
        for number in start, end - start, target, depth:
            for shift in range((number.bit_length() - 1) // 6 * 6, 0, -6):
                table.append(_MORE | number >> shift & 63)
            table.append(number & 63)
        table[first] |= _STARTS_ENTRY
    return bytes(table)
