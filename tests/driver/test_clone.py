"""A copy of a module says the same as the original, and shares nothing that a pass may change."""

import re

import pytest
from support.tools import c_to_ir

from ophid.driver.options import Options
from ophid.driver.pipeline import optimize_module
from ophid.ir.clone import clone_module
from ophid.ir.verifier import verify
from ophid.llvm.reader import read_module
from ophid.llvm.writer import write_module

SOURCE = """
    int printf(const char *, ...);
    static _Thread_local int calls = 3;
    __attribute__((weak, section("mine"), aligned(64), visibility("hidden"))) int soft = 2;
    static int *const table[] = {&soft, &soft + 1};
    __attribute__((constructor(300), used)) static void start(void) { calls = soft; }
    __attribute__((destructor, cold)) static void end(void) { printf("%d", calls); }
    long f(long n, int k) {
        long sum = 0;
        for (long i = 0; i < n; i++)
            switch (i * k) {
                case 1: case 5: sum += *table[i & 1]; break;
                case 2: continue;
                default: if (__builtin_expect(sum > 99, 0)) return -1; sum += calls++;
            }
        return sum;
    }"""


def renumbered(text):
    """Unnamed values and blocks are numbered afresh in a copy."""
    return [numbered_in_order(part) for part in text.split("define")]


def numbered_in_order(text):
    numbers = {}
    return re.sub(r"\b[vb]\d+\b", lambda name: f"n{numbers.setdefault(name[0], len(numbers))}", text)


def plain_fields(thing):
    """Whatever fields it has that hold numbers or text, so that a new one cannot be forgotten."""
    fields = {name: getattr(thing, name) for name in dir(thing) if name[0] != "_" and name != "entry"}
    counters = ("value_count", "block_count")
    return {name: v for name, v in fields.items() if isinstance(v, int | str) and name not in counters}


@pytest.mark.parametrize("optimised", [False, True])
def test_a_copy_is_equal_and_independent(optimised):
    module = read_module(c_to_ir(SOURCE))
    if optimised:
        optimize_module(module, Options())
    text = write_module(module)
    copy = clone_module(module)
    for fn in copy.functions():
        verify(fn)
    assert renumbered(write_module(copy)) == renumbered(text)
    assert plain_fields(copy) == plain_fields(module)
    for name, symbol in module.symbols.items():
        assert plain_fields(copy.symbols[name]) == plain_fields(symbol)
    optimize_module(copy, Options())
    assert write_module(module) == text
