"""Translates a function, and those that it calls directly, to a unit."""

from collections.abc import Callable
from types import FunctionType

from ophid.ir.function import Function
from ophid.ir.ops import CALL
from ophid.ir.phis import clean_phis
from ophid.python.bytecode.profile import Profile
from ophid.python.translate.builder import Builder
from ophid.python.translate.frame import Frame, Scope
from ophid.python.translate.routines import receive_arguments, receive_slots
from ophid.python.translate.sources import expect_generators
from ophid.python.translate.unit import AT_TOP, FUNCTION, DirectCall, Draft, Unit
from ophid.python.translate.views import give_up_exposed_views
from ophid.python.translate.walk import Walk


def translate(
    profile: Profile, function: FunctionType, site: int, profile_of: Callable[[FunctionType], Profile | None]
) -> Unit:
    """The root is entered `AT_TOP`, or at the loop header at `site`. It serves any function with the code and
    the globals of this one. `profile_of` gives the feedback of a callee, if it has any.

    Raises `Untranslatable`.
    """
    draft = _draft(profile, function, site, profile_of)
    while sum([give_up_exposed_views(routine) for routine in draft.unit.routines]):
        draft = _draft(profile, function, site, profile_of)
    unit = draft.unit
    if site == AT_TOP:
        profile.unit_size, profile.unit_work = draft.size, draft.work
    _close_calls(unit)
    for routine in unit.routines:
        clean_phis(routine.fn)
    return unit


def _draft(
    profile: Profile, function: FunctionType, site: int, profile_of: Callable[[FunctionType], Profile | None]
) -> Draft:
    draft = Draft(Unit(profile.bytecode.code.co_filename), profile_of)
    draft.note(profile)
    draft.add_root(profile, function)
    done = 0
    while done < len(draft.unit.routines):  # Direct calls add to them.
        _translate_routine(draft, done, site if done == 0 else AT_TOP)
        done += 1
    return draft


def _translate_routine(draft: Draft, number: int, site: int) -> None:
    routine = draft.unit.routines[number]
    entry = routine.fn.begin()
    scope = Scope(routine.profile, draft.samples[number], routine.fn.params[FUNCTION], None)
    b = Builder(draft, routine, entry, Frame(scope, []))
    if site == AT_TOP:
        receive_arguments(b)
    else:
        receive_slots(b, site)
        expect_generators(b)
    Walk(b).run(max(site, 0))


def _close_calls(unit: Unit) -> None:
    """A call needs no linked frames unless its callee can reach an open call."""
    has_changed = True
    while has_changed:
        has_changed = False
        for routine in unit.routines:
            if not routine.is_open and any(_is_open(call) for call in routine.calls):
                routine.is_open = has_changed = True
    for routine in unit.routines:
        for call in routine.calls:
            if not _is_open(call):
                _close(routine.fn, call)
        routine.calls = []


def _is_open(call: DirectCall) -> bool:
    return any(callee.is_open for callee in call.callees)


def _close(fn: Function, direct: DirectCall) -> None:
    call = direct.call
    args = call.args[1:]
    call.drop_args()
    fn.change_op(call, CALL)
    for arg in args:
        call.add_arg(arg)
    direct.aftermath.delete()
