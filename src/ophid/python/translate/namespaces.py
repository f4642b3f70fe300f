"""What a unit assumes of globals, builtins and modules, and how it recovers when that stops being true.

Code compares a dict's keys version with a word of its own, and then loads a value from a fixed offset.
Scripts add globals all the time, which changes the version and seldom an offset: so the word can be renewed
in place.
"""

from __future__ import annotations

from array import array
from typing import Final, final

from ophid.python.cpython.namespaces import keys_version, value_offset
from ophid.python.translate.exits import Guess

MAX_RENEWALS: Final = 32


@final
class Namespace:
    def __init__(self, names: dict[str, object]) -> None:
        self.names = names
        self.version = array("i", [keys_version(names)])  # Zero if CPython would give it none.
        self.offsets: dict[
            str, int | None
        ] = {}  # Of each name that the code relies on; None if it is absent.
        self.layout_guesses: list[Guess] = []
        self.constants: list[tuple[str, object, Guess]] = []
        self.renewals = 0

    def offset_of(self, name: str) -> int | None:
        if name not in self.offsets:
            self.offsets[name] = value_offset(self.names, name)
        return self.offsets[name]

    def has_moved(self) -> bool:
        if self.renewals == MAX_RENEWALS or keys_version(self.names) == 0:
            return True
        return any(value_offset(self.names, name) != offset for name, offset in self.offsets.items())


@final
class Namespaces:
    def __init__(self) -> None:
        self._by_address: dict[int, Namespace] = {}

    def of(self, names: dict[str, object]) -> Namespace:
        if id(names) not in self._by_address:
            self._by_address[id(names)] = Namespace(names)
        return self._by_address[id(names)]

    def blame(self) -> bool:
        """Mark the guesses that no longer hold. Returns whether there were any."""
        guilty: list[Guess] = []
        for namespace in self._by_address.values():
            if namespace.has_moved():
                guilty += namespace.layout_guesses
            guilty += [
                guess for name, value, guess in namespace.constants if namespace.names.get(name) is not value
            ]
        for guess in guilty:
            guess.fail()
        return len(guilty) > 0

    def renew(self) -> bool:
        """Once nothing is to blame: take the current versions. Returns whether any had changed."""
        has_changed = False
        for namespace in self._by_address.values():
            version = keys_version(namespace.names)
            if namespace.layout_guesses and version != namespace.version[0]:
                namespace.version[0] = version
                namespace.renewals += 1
                has_changed = True
        return has_changed
