"""Notes what each line of a unit became, in the profiles of its code. Words are found only on demand."""

from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.locations import column_of, file_of, line_of
from ophid.ir.ops import CALL, FRAME_STATE
from ophid.python.bytecode.profile import Profile
from ophid.python.ops import OPEN_CALL
from ophid.python.runtime.worth import is_generic
from ophid.python.translate.exits import position_of
from ophid.python.translate.unit import Unit


class Outcomes:
    """Made from a unit that is just translated."""

    def __init__(self, unit: Unit) -> None:
        self._files = unit.module.files
        self._profiles = unit.profiles
        self._names = {each.fn: each.profile.bytecode.code.co_name for each in unit.routines}
        self._by_place: dict[int, dict[str, None]] = {}
        self._generic: set[tuple[Profile, int]] = set()
        for fn in self._names:
            for block in fn.blocks:
                for value in block.instructions():
                    self._read(value)

    def _at(self, loc: int) -> dict[str, None]:
        return self._by_place.setdefault(loc - column_of(loc), {})

    def _read(self, value: Value) -> None:
        remarks = self._at(value.loc)
        if value.op is OPEN_CALL and is_generic(value):
            position = position_of(value.args[0])
            self._generic.add((position.profile, position.site))
        elif value.op is FRAME_STATE and position_of(value).inlined:
            name = position_of(value).profile.bytecode.code.co_name
            self._at(value.args[0].loc)[f"inlines {name}"] = None
        elif value.op is CALL or value.op is OPEN_CALL:
            target = value.args[value.op is OPEN_CALL].aux
            if isinstance(target, Function) and target in self._names:
                remarks[f"calls {self._names[target]} directly"] = None

    def record(self, allocations: list[tuple[int, str]]) -> None:
        """After the back end. A line that was compiled before takes its latest outcome."""
        for loc, name in allocations:
            self._at(loc)[f"allocates {name.partition('(')[0]}"] = None
        for block in [block for fn in self._names for block in fn.blocks]:
            for value in block.instructions():
                if value.type.is_vector and value.effects.reads:
                    self._at(value.loc)["vector loads"] = None
        by_line = {(self._files[file_of(loc)], line_of(loc)): each for loc, each in self._by_place.items()}
        for profile in self._profiles:
            file = profile.bytecode.code.co_filename
            for line in {instruction.line for instruction in profile.bytecode.instructions}:
                if (file, line) in by_line:
                    profile.remarks[line] = by_line[file, line]
            profile.generic_sites = {site for owner, site in self._generic if owner is profile} | {
                site
                for site in profile.generic_sites
                if (file, profile.bytecode.instructions[site].line) not in by_line
            }
