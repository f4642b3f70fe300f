"""A source location is one small integer: a file of `Module.files`, a line and a column. Zero is unknown."""


def location(file: int, line: int, column: int) -> int:
    return file << 44 | min(line, 0xFFFFFFF) << 16 | min(column, 0xFFFF)


def file_of(loc: int) -> int:
    return loc >> 44


def line_of(loc: int) -> int:
    return loc >> 16 & 0xFFFFFFF


def column_of(loc: int) -> int:
    return loc & 0xFFFF
