"""The decoder, judged by `dis` and by what CPython's compiler recorded."""

import dis
import functools

import pytest
from support.library_code import code_objects, compile_module

from ophid.python.bytecode import opcodes
from ophid.python.bytecode.decoder import decode
from ophid.python.bytecode.profile import Profile

MODULES = ["argparse", "asyncio.tasks", "contextlib", "dataclasses", "difflib", "tarfile", "traceback"]


@functools.cache
def library():
    return [decode(code) for name in MODULES for code in code_objects(compile_module(name))]


def opcodes_of(function):
    return [each.opcode for each in decode(function.__code__).instructions]


def test_depths_stay_within_the_frame_and_end_at_one():
    assert len(library()) > 600
    for bytecode in library():
        for each in bytecode.instructions:
            if each.depth >= 0:
                assert 0 <= each.pops <= each.depth <= bytecode.code.co_stacksize + 1, (bytecode.code, each)
                assert each.opcode is not opcodes.RETURN or each.depth == 1


def test_names_constants_and_lines_are_those_of_dis():
    named = {
        opcodes.LOAD_GLOBAL,
        opcodes.LOAD_ATTR,
        opcodes.LOAD_METHOD,
        opcodes.STORE_ATTR,
        opcodes.LOAD_CELL,
    }
    for bytecode in library():
        theirs = {each.offset // 2: each for each in dis.get_instructions(bytecode.code)}
        for each in bytecode.instructions:
            model = theirs[each.offset]
            assert each.position == tuple(model.positions)
            if each.opcode in named or model.opname in ("LOAD_CONST", "STORE_FAST", "IMPORT_NAME"):
                assert each.value == model.argval
            elif each.opcode is opcodes.COMPARE:
                assert each.value == model.argval
            elif each.opcode is opcodes.BINARY:
                assert each.value + "=" * each.arg == model.argrepr


def test_every_backward_edge_goes_to_the_header_of_a_loop_around_it():
    loops = 0
    for bytecode in library():
        loops += len(bytecode.loops)
        for block in bytecode.ordered:
            for successor in block.successors:
                if successor.order <= block.order:
                    assert successor.is_loop_header and successor.loop.contains(block)
    assert loops > 200


def test_a_shadow_has_the_positions_and_handlers_of_its_original():
    for bytecode in library()[::3]:
        if bytecode.can_suspend:
            continue
        shadow = Profile(bytecode.code).shadow
        positions, handlers = list(shadow.code.co_positions()), dis.Bytecode(shadow.code).exception_entries
        for each in bytecode.instructions:
            at = shadow.running_at[each.site]
            assert positions[at] == each.position
            # From 3.13, a throw at an instruction uses the handler of the unit before it.
            for unit in [at, at - 1] if each.site >= bytecode.first_site and each.depth >= 0 else [at]:
                found = [(h.depth, h.lasti) for h in handlers if h.start <= 2 * unit < h.end]
                assert found == ([(each.handler.depth, each.handler.saves_offset)] if each.handler else [])


def test_nested_loops_know_their_locals():
    def nested(n):
        total = 0
        for i in range(n):
            for j in range(i):
                total += j
        return total

    bytecode = decode(nested.__code__)
    outer, inner = bytecode.loops
    assert inner.parent is outer and outer.parent is None and set(inner.blocks) < set(outer.blocks)
    assert {bytecode.local_names[index] for index in inner.assigned} == {"total", "j"}
    assert {bytecode.local_names[index] for index in outer.assigned} == {"total", "i", "j"}


def test_a_loop_may_go_round_only_through_a_handler():
    def retry(action):
        while True:
            try:
                return action()
            except OSError:
                pass

    assert len(decode(retry.__code__).loops) == 1


@pytest.mark.parametrize(
    "function, expected",
    [
        (lambda a, b: a[b:b], [opcodes.LOAD_LOCAL] * 3 + [opcodes.BUILD_SLICE, opcodes.LOAD_ITEM]),
        (lambda a: +a, [opcodes.LOAD_LOCAL, opcodes.UNARY]),
        (lambda: None, [opcodes.LOAD_CONST]),
        (lambda a: a.m(k=a), [opcodes.LOAD_LOCAL, opcodes.LOAD_METHOD, opcodes.LOAD_LOCAL, opcodes.CALL]),
    ],
)
def test_all_versions_decode_alike(function, expected):
    assert opcodes_of(function) == [opcodes.RESUME, *expected, opcodes.RETURN]


def test_a_call_carries_its_keywords():
    call = decode((lambda f: f(1, x=2, y=3)).__code__).instructions[-2]
    assert (call.arg, call.value, call.pops, call.pushes) == (3, ("x", "y"), 5, 1)
