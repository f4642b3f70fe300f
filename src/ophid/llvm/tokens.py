"""The scanner: a cursor over LLVM IR text that holds one token at a time.

One `bytes.translate` gives every character a class, so the inner loops only compare small integers. A
position is an offset into the text; lines and columns for an error are worked out when there is one.
"""

import re
from typing import Final, final

from ophid.errors import Error, located_error
from ophid.ir.locations import location

# Classes of character. From `END` on they are also the kinds of token that they start.
_SPACE: Final = 0
_COMMENT: Final = 1
_NEWLINE: Final = 2
_RETURN: Final = 3
END: Final = 4
PUNCTUATION: Final = 5
LABEL: Final = 6  # `name:`. As a class, the colon.
STRING: Final = 7
LOCAL: Final = 8  # %name
GLOBAL: Final = 9  # @name
METADATA: Final = 10  # !name, !"text", or the lone ! before a brace
GROUP: Final = 11  # #0, #dbg_value, ^0
WORD: Final = 12  # This class and the next continue any name.
NUMBER: Final = 13

MAX_NESTING: Final = 100  # Of types and constants, which are read recursively.
_MAX_DIGITS: Final = 1300  # Enough for the widest integer.


def _character_classes() -> bytes:
    table = bytearray([PUNCTUATION]) * 256
    letters = b"abcdefghijklmnopqrstuvwxyz"
    for characters, kind in [
        (b" \t\f\v", _SPACE),
        (b";", _COMMENT),
        (b"\n", _NEWLINE),
        (b"\r", _RETURN),
        (b"\0", END),
        (b":", LABEL),
        (b'"', STRING),
        (b"%", LOCAL),
        (b"@", GLOBAL),
        (b"!", METADATA),
        (b"#^", GROUP),
        (letters + letters.upper() + b"$._\\?", WORD),  # All that is not ASCII has become `?`.
        (b"0123456789+-", NUMBER),
    ]:
        for character in characters:
            table[character] = kind
    return bytes(table)


_CLASSES: Final = _character_classes()
_CLOSERS: Final = {"(": ")", "[": "]", "{": "}", "<": ">"}
_ESCAPE: Final = re.compile(rb"\\(\\|[0-9a-fA-F]{2})")


@final
class Source:
    def __init__(self, text: str, filename: str) -> None:
        self.filename = filename
        self.text = text + "\0"  # So that no loop needs to test for the end.
        self.classes = self.text.encode("ascii", "replace").translate(_CLASSES)

    def error(self, at: int, message: str) -> Error:
        """An error that marks the token at offset `at`."""
        text = self.text[:-1]
        if at >= len(text):
            at = len(text.rstrip())
        start = text.rfind("\n", 0, at) + 1
        end = at + 1
        while end < len(text) and self.classes[at] >= LOCAL and self.classes[end] >= WORD:
            end += 1
        line = text[start:].partition("\n")[0]
        return located_error(
            self.filename, text.count("\n", 0, at) + 1, at - start + 1, line, message, end - at
        )


@final
class Tokens:
    """A quoted name reads as its plain form: `%"a b"` gives the text `%a b`. See `name_of`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._text = source.text
        self._classes = source.classes
        self.kind = END
        self.text = ""
        self.at = 0
        self.line = 1
        self.depth = 0
        self._end = 0
        self._line_start = 0

    def seek(self, at: int, line: int = 0) -> None:
        """Go to the token at an offset. `loc` is right afterwards only if its line is given."""
        self._end = at
        if line:
            self.line = line
            self._line_start = self._text.rfind("\n", max(0, at - 0xFFFF), at) + 1
        self.advance()

    def advance(self) -> None:
        classes = self._classes
        at = self._end
        kind = classes[at]
        while kind < END:
            at += 1
            if kind == _NEWLINE:
                self.line += 1
                self._line_start = at
            elif kind == _COMMENT:
                at = self._line_end(at)
            kind = classes[at]
        self.at = at
        end = at + 1
        if kind >= LOCAL:
            following = classes[end]
            while following >= WORD:
                end += 1
                following = classes[end]
            if following == LABEL and kind >= WORD:
                kind = LABEL
                end += 1
            elif following == STRING and end == at + 1 and kind <= METADATA:
                self._quoted(kind, end)
                return
            elif end == at + 1 and kind <= GLOBAL:
                raise self.error(f"expected a name after '{self._text[at]}'")
        elif kind == STRING:
            self._quoted(kind, at)
            return
        elif kind == END:
            end = at
        else:
            kind = PUNCTUATION
        self.kind = kind
        self.text = self._text[at:end]
        self._end = end

    def _quoted(self, kind: int, quote: int) -> None:
        end = self._string_end(quote)
        if kind == LOCAL:
            self.text = "%" + self._plain_name(quote, end)
        elif kind == GLOBAL:  # A leading 1 only tells LLVM not to mangle the name.
            self.text = "@" + self._plain_name(quote, end).removeprefix("\1")
        elif kind == STRING and self._classes[end] == LABEL:
            kind = LABEL
            self.text = self._plain_name(quote, end) + ":"
            end += 1
        else:
            self.text = self._text[self.at : end]
        self.kind = kind
        self._jump(quote, end)

    def _string_end(self, quote: int) -> int:
        close = self._text.find('"', quote + 1)
        if close < 0:
            raise self.error_at(quote, "this string is never closed")
        return close + 1

    def _plain_name(self, quote: int, end: int) -> str:
        name = self._text[quote + 1 : end - 1]
        if "\\" in name or not name.isascii():
            name = self._unescape(name).decode("utf-8", "surrogateescape")
        if not name or "\0" in name:
            raise self.error("a name cannot be empty or contain a NUL")
        # `%"1"` is not `%1`, so it keeps one quote.
        return '"' + name if name.isdigit() or name.startswith('"') else name

    def _unescape(self, text: str) -> bytes:
        try:
            return _ESCAPE.sub(_escaped_byte, text.encode("utf-8", "surrogateescape"))
        except UnicodeEncodeError:
            raise self.error("this string is not valid Unicode") from None

    def _jump(self, start: int, end: int) -> None:
        """Go on from `end`, having passed over the text from `start` unscanned."""
        self._end = end
        last = self._text.rfind("\n", start, end)
        if last >= 0:
            self.line += self._text.count("\n", start, end)
            self._line_start = last + 1

    def skip_group(self) -> None:
        """Pass over the bracket here and all up to its partner, at the speed of `str.find`."""
        text, opener = self._text, self.text
        closer = _CLOSERS.get(opener)
        if closer is None:
            raise self.expected("an opening bracket")
        depth, at, close = 1, self._end, -1
        while depth > 0:
            if close < at:
                close = text.find(closer, at)
                if close < 0:
                    raise self._unclosed()
            # Brackets count only up to the next string or comment.
            quote = text.find('"', at, close)
            stop = close if quote < 0 else quote
            comment = text.find(";", at, stop)
            while comment >= 0:
                depth += text.count(opener, at, comment)
                at = self._line_end(comment)
                comment = text.find(";", at, stop)
            if at <= stop:
                depth += text.count(opener, at, stop)
                if quote < 0:
                    depth -= 1
                at = close + 1 if quote < 0 else self._string_end(quote)
        self._jump(self.at, at)
        self.advance()

    def _line_end(self, at: int) -> int:
        while self._classes[at] < _NEWLINE or self._classes[at] > END:
            at += 1
        return at

    def _unclosed(self) -> Error:
        if self._text.find("\ndefine ", self.at) >= 0:
            return self.error(f"this '{self.text}' is never closed")
        line = self._text.count("\n", 0, self.at) + 1
        return self.error_at(
            len(self._text), f"the file ends before the '{self.text}' of line {line} is closed"
        )

    def at_bracket(self) -> bool:
        return self.kind == PUNCTUATION and self.text in _CLOSERS

    def precedes_equals(self) -> bool:
        at = self._end
        while self._classes[at] < END and self._classes[at] != _COMMENT:
            at += 1
        return self._text[at] == "="

    def loc(self) -> int:
        return location(0, self.line, self.at - self._line_start + 1)

    def take(self) -> str:
        text = self.text
        self.advance()
        return text

    def accept(self, text: str) -> bool:
        if self.text != text:
            return False
        self.advance()
        return True

    def expect(self, text: str) -> None:
        if self.text != text:
            raise self.expected(f"'{text}'")
        self.advance()

    def more(self) -> bool:
        """Pass a comma, and say whether an operand follows it rather than metadata."""
        return self.accept(",") and self.kind != METADATA

    def next_item(self, closer: str, first: bool) -> bool:
        """Step through a list with commas: false once its closing bracket is passed."""
        if self.accept(closer):
            return False
        if not first and not self.accept(","):
            raise self.expected(f"',' or '{closer}'")
        return True

    def integer(self) -> int:
        if self.kind != NUMBER or not is_integer(self.text):
            raise self.expected("an integer")
        return int(self.take())

    def count(self) -> int:
        if self.text.startswith("-"):
            raise self.expected("a number that is not negative")
        return self.integer()

    def alignment(self) -> int:
        at = self.at
        align = self.integer()
        if align <= 0 or align > 1 << 32 or align & (align - 1):
            raise self.error_at(at, "an alignment must be a power of two, at most 2^32")
        return align

    def data(self) -> bytes:
        if self.kind != STRING:
            raise self.expected("a string")
        data = self._unescape(self.text[1:-1])
        self.advance()
        return data

    def string(self) -> str:
        return self.data().decode("utf-8", "surrogateescape")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(f"this is nested more than {MAX_NESTING} deep")

    def ascend(self) -> None:
        self.depth -= 1

    def error(self, message: str) -> Error:
        return self.source.error(self.at, message)

    def error_at(self, at: int, message: str) -> Error:
        return self.source.error(at, message)

    def expected(self, what: str) -> Error:
        found = "the end of the file" if self.kind == END else f"'{shown(self.text)}'"
        return self.error(f"expected {what}, found {found}")

    def unsupported(self, what: str) -> Error:
        return self.error(f"{what} is not supported")


def _escaped_byte(match: re.Match[bytes]) -> bytes:
    escape = match.group(1)
    return escape if escape == b"\\" else bytes([int(escape, 16)])


def is_integer(text: str) -> bool:
    start = 1 if text.startswith("-") else 0
    for index in range(start, len(text)):
        if not ord("0") <= ord(text[index]) <= ord("9"):
            return False
    return start < len(text) <= _MAX_DIGITS


def is_numbered(token: str) -> bool:
    """Whether a `%` or `@` token stands for something without a name."""
    for index in range(1, len(token)):
        if not ord("0") <= ord(token[index]) <= ord("9"):
            return False
    return 1 < len(token) <= _MAX_DIGITS


def name_of(token: str) -> str:
    """The name in a `%` or `@` token."""
    return token[1:].removeprefix('"')


def shown(text: str) -> str:
    """A token or a type, fit for one line of a message."""
    if text[:2] in ('%"', '@"'):
        text += '"'
    text = text if len(text) <= 100 else text[:97] + "..."
    return "".join([character if character.isprintable() else "?" for character in text])
