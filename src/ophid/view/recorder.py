"""Watches a compilation, and keeps each function as it was after every step that changed it."""

from collections.abc import Callable
from typing import NamedTuple

from ophid.driver.options import Options
from ophid.driver.pipeline import pass_names
from ophid.ir.function import Function
from ophid.ir.graph import Value
from ophid.ir.locations import column_of, file_of, line_of, location
from ophid.ir.module import Module
from ophid.link.image import Image, Label
from ophid.machine.backend import Backend
from ophid.view.rows import Row, Speller, rows_of, values_in

MAX_ROWS = 3_000_000  # In all the stages of a page. A function that starts after that is left out.


class Facts(NamedTuple):
    origin: int  # The value that it took the place of, or -1.
    file: int
    line: int
    register: str


class History:
    def __init__(self, fn: Function, files: list[str]) -> None:
        self.name = fn.name
        self.files = files
        self.rows: dict[Row, int] = {}  # Most rows are the same in many stages, so stages hold their numbers.
        self.stages: list[tuple[str, list[int]]] = []
        self.values: dict[int, Facts] = {}
        self.code: tuple[Image, Label] | None = None
        self.marks: list[tuple[int, Value]] = []  # Where in its section the code of each instruction starts.
        self._texts: list[str] = []

    def add_stage(self, name: str, fn: Function, speller: Speller, with_memory: bool) -> None:
        self._trace_values(fn, speller, name != "inline" and bool(self.stages))
        rows = rows_of(fn, speller, with_memory)
        texts = [row.text for row in rows]
        if texts != self._texts:
            self._texts = texts
            self.stages.append((name, [self.rows.setdefault(row, len(self.rows)) for row in rows]))

    def _trace_values(self, fn: Function, speller: Speller, has_origins: bool) -> None:
        """Every rewrite passes a location on, so a value's number in the column shows what became of it."""
        values = [value for block in fn.blocks for value in values_in(fn, block)]
        present = {value.id for value in values}
        for value in values:
            facts = self.values.get(value.id)
            if facts is None:
                origin = column_of(value.loc) - 1
                is_heir = has_origins and origin in self.values and origin not in present
                facts = Facts(origin if is_heir else -1, file_of(value.loc), line_of(value.loc), "")
            if value.place >= 0:
                facts = facts._replace(register=speller.place_name(value.place))
            self.values[value.id] = facts
            value.loc = location(facts.file, facts.line, value.id + 1 if value.id < 0xFFFF else 0)


class Recorder:
    """Making one attaches it to the options."""

    def __init__(self, options: Options, speller: Speller, is_wanted: Callable[[str], bool]) -> None:
        self.histories: dict[Function, History] = {}
        self.names: dict[str, None] = {}  # Of all the functions that went by.
        self.left_out: dict[Function, None] = {}
        self._speller = speller
        self._is_wanted = is_wanted
        self._tally = options.tally
        self._taken = 0
        self._optional = set(pass_names())
        self._size = 0
        self._files: list[str] = []  # Of the module at hand.
        options.observer = self.observe

    def observe(self, step: str, subject: object) -> None:
        """Called before each step with no name, and after it."""
        if isinstance(subject, Module):
            self._files = subject.files
            if step == "":  # Now, since a function that nothing calls is dropped before any pass sees it.
                for each in subject.functions():
                    self.observe("", each)
        fn = subject.fn if isinstance(subject, Backend) else subject
        is_idle = step == "" or (step in self._optional and self._tally.taken == self._taken)
        self._taken = self._tally.taken
        history = self._history_of(fn) if isinstance(fn, Function) else None
        if history is None or not isinstance(fn, Function):
            return
        if isinstance(subject, Backend):
            self._speller.registers = subject.target.registers.names
            history.code = subject.output.image, subject.output.label(fn)
            subject.output.marks = history.marks if step == "" else None
        elif not history.stages:
            history.add_stage("input", fn, self._speller, True)
        if not is_idle or isinstance(subject, Backend):
            history.add_stage(step or "prepare", fn, self._speller, subject is fn)
            self._size += len(history.stages[-1][1])

    def _history_of(self, fn: Function) -> History | None:
        self.names[fn.name] = None
        if fn not in self.histories and self._is_wanted(fn.name):
            if self._size < MAX_ROWS:
                self.histories[fn] = History(fn, self._files)
            else:
                self.left_out[fn] = None
        return self.histories.get(fn)
