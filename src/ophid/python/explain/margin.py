"""Puts what is known of a function beside each line of its source."""

import linecache
from collections import Counter, defaultdict
from types import CodeType

from ophid.python.bytecode.opcodes import JUMP
from ophid.python.bytecode.profile import Profile
from ophid.python.explain import wording
from ophid.python.explain.sheets import COLD, GENERIC, INTERPRETED, NATIVE, Line
from ophid.python.runtime.failures import Note
from ophid.python.runtime.tiers import Tier

_WORTH_ADVICE = 10  # Exits.


def annotate(tier: Tier) -> list[Line]:
    margin = _Margin(tier.code)
    tiers = [tier]
    for each in tiers:  # With the comprehensions and functions inside it, whose lines are its own.
        if each.profile is not None:
            margin.add_profile(each.profile, each.is_given_up)
        tiers += each.nested if tier.code.co_name != "<module>" else []
    for note, count in Counter(tier.compiles).items():
        margin.became[note.line][note.words + (f" {count} times" if count > 1 else "")] = None
    for note in dict.fromkeys(tier.notes):
        margin.warn(note, note.words, "")
    for note, count in tier.exits.items():
        advice = wording.advice_on_exit(note.words) if count >= _WORTH_ADVICE else ""
        times = f"{count:,} times" if count > 1 else "once"
        margin.warn(note, f"a guard failed {times}, because {note.words}", advice)
    return margin.lines(tier)


class _Margin:
    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.span = range(code.co_firstlineno, max(line or 0 for _, _, line in code.co_lines()) + 1)
        self.statuses: dict[int, str] = {}
        self.became: defaultdict[int, dict[str, None]] = defaultdict(dict)
        self.warnings: defaultdict[int, dict[str, None]] = defaultdict(dict)

    def add_profile(self, profile: Profile, is_given_up: bool) -> None:
        for instruction in profile.bytecode.instructions[profile.bytecode.first_site :]:
            line, remarks = instruction.line, None if is_given_up else profile.remarks.get(instruction.line)
            if instruction.opcode is JUMP:  # The one that closes a loop has the line of whatever is above it.
                continue
            if instruction.depth < 0 or not profile.count(profile.bytecode.block_at[instruction.site]):
                self.statuses.setdefault(line, COLD)
            elif remarks is None:
                self.statuses[line] = self.statuses.get(line, COLD).replace(COLD, INTERPRETED)
            elif instruction.site in profile.generic_sites:
                self.statuses[line] = GENERIC
                reason, advice = wording.why_generic(profile, instruction)
                self.warn(Note(self.code.co_filename, line, ""), f"generic, since {reason}", advice)
            else:
                self.statuses[line] = GENERIC if self.statuses.get(line) == GENERIC else NATIVE
                self.became[line][wording.became(profile, instruction)] = None
        for line, remarks in [] if is_given_up else profile.remarks.items():
            self.became[line].update(remarks)

    def warn(self, place: Note, words: str, advice: str) -> None:
        """What happened in an inlined function goes under the first line."""
        line = place.line
        if place.file != self.code.co_filename or line not in self.span:
            line, words = self.span.start, f"at {place.file}:{place.line}, {words}"
        self.warnings[line][words + (f". Try: {advice}" if advice else "")] = None

    def lines(self, tier: Tier) -> list[Line]:
        lines = []
        for number in self.span:
            text = linecache.getline(self.code.co_filename, number, tier.globals).rstrip().expandtabs(4)
            status, warnings = self.statuses.get(number, ""), list(self.warnings[number])
            is_of_note = status in (NATIVE, GENERIC) or bool(warnings)
            if is_of_note or (self.code.co_name != "<module>" and (text or status)):
                lines.append(Line(number, text, status, list(filter(None, self.became[number])), warnings))
        return lines
