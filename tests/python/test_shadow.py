"""A shadow behaves as its original does: the same results, tracebacks and line events."""

import ctypes
import sys
import traceback

import pytest
from support.library_code import compile_module, run_as_module, shadowed, with_shadows

from ophid.ir.types import I64, PTR
from ophid.python.bytecode import probes, records
from ophid.python.bytecode.shadow import LEFT
from ophid.python.cpython import api, objects
from ophid.python.cpython.native import Routines, begin_routine

TEXT = "It was the best of times, it was the worst of times;\nit was the age of wisdom,\n\tof foolishness.\n"


def parser(m):
    parser = m.ArgumentParser(prog="p", description=TEXT, exit_on_error=False)
    parser.add_argument("-n", type=int, choices=range(5), help="a number")
    parser.add_mutually_exclusive_group().add_argument("--all", action="store_true")
    parser.add_subparsers(dest="verb").add_parser("go").add_argument("where", nargs="+")
    return parser


def record(m):
    return m.make_dataclass("P", ["x", ("y", int, m.field(default=2))], order=True, frozen=True, slots=True)


def configuration(m):
    settings = m.ConfigParser()
    settings.read_string("[a]\nb = 1\nc = %(b)s\n  more\n")
    return settings


USES = {
    "argparse": [
        lambda m: parser(m).format_help(),
        lambda m: vars(parser(m).parse_args(["-n3", "--al", "go", "a", "b"])),
        lambda m: parser(m).parse_args(["-n", "x"]),
    ],
    "difflib": [
        lambda m: list(m.ndiff(TEXT.splitlines(), TEXT.replace("was", "is").splitlines())),
        lambda m: m.HtmlDiff(wrapcolumn=20).make_table(TEXT.splitlines(), TEXT.title().splitlines()),
        lambda m: m.get_close_matches("a", ["b"], n=0),
    ],
    "_pydecimal": [
        lambda m: [str(f(m.Decimal("2.5"))) for f in (m.Decimal.sqrt, m.Decimal.ln, m.Decimal.exp)],
        lambda m: format(m.Decimal("1.1") ** m.Decimal("7.3") % 3 - 5, "+020,.5f"),
        lambda m: m.Decimal(1) / 0,
    ],
    "fractions": [
        lambda m: repr(sum(m.Fraction(1, n) ** 2 for n in range(1, 20)).limit_denominator(100)),
        lambda m: m.Fraction("1/x"),
    ],
    "textwrap": [lambda m: m.fill(m.dedent(TEXT), 11, max_lines=5), lambda m: m.wrap(TEXT, -1)],
    "pprint": [lambda m: m.pformat({"a": [TEXT.split(), (1,), {2}], 3: b"x" * 90}, width=30)],
    "dataclasses": [lambda m: m.asdict(m.replace(record(m)(1), y=[3])), lambda m: m.fields(3)],
    "configparser": [lambda m: dict(configuration(m)["a"]), lambda m: configuration(m).getint("a", "z")],
    "shlex": [lambda m: m.split('a \'b c\' \\d "e\\"" # f', comments=True), lambda m: m.split("'a")],
    "ipaddress": [
        lambda m: [str(n) for n in m.collapse_addresses(m.ip_network("2001:db8::/126").subnets(2))],
        lambda m: m.ip_address("1.2.3.400"),
    ],
}


def observe(use, module, filename):
    """Its outcome, and every event that a debugger would see in that file."""
    events = []

    def trace(frame, event, detail):
        if frame.f_code.co_filename != filename:
            return None
        # Whether a generator's end shows as an exception depends on how CPython has specialised the loop.
        if event != "exception" or detail[0] is not StopIteration:
            events.append((frame.f_code.co_name, event, frame.f_lineno))
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        return outcome(use, module), events
    finally:
        sys.settrace(previous)


def outcome(use, module):
    try:
        return use(module)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        places = [(f.name, f.lineno, f.end_lineno, f.colno, f.end_colno) for f in frames]
        return type(error).__name__, str(error), repr(error.__context__), places


@pytest.mark.parametrize("name", USES)
def test_library_modules_run_as_shadows(monkeypatch, name):
    code, profiles = compile_module(name), []
    plain, shadow = (run_as_module(each, name, monkeypatch) for each in (code, with_shadows(code, profiles)))
    for use in USES[name]:
        for _ in range(10):  # Until CPython has specialised the instructions.
            assert outcome(use, shadow) == outcome(use, plain)
    for use in USES[name]:
        assert observe(use, shadow, code.co_filename) == observe(use, plain, code.co_filename)
    assert sum(profile.calls > 0 for profile in profiles) >= 5


def test_long_jumps_and_many_constants():
    body = "".join(f"        if i != {n}: total += {n}.5\n" for n in range(2500))
    scope = {}
    exec(f"def long():\n    total = 0\n    for i in range(3):\n{body}    return total", scope)
    twin, profile = shadowed(scope["long"])
    assert len(profile.shadow.code.co_code) > 2 * 65536
    assert twin() == scope["long"]()


def test_a_string_still_grows_in_place():
    moves = 0

    def count_moves(count):
        nonlocal moves
        text = "x" * 5000
        for _ in range(count):
            before = id(text)
            text += "y"
            moves += id(text) != before

    shadowed(count_moves)[0](1000)
    assert moves < 200


def test_the_table_is_harmless_to_a_program_that_finds_it():
    twin, profile = shadowed(lambda table: -table)
    assert twin(profile.shadow.table) is None and -profile.shadow.table is None
    assert hash(twin.__code__) == hash(twin.__code__) and profile.calls == 1


def define_hook(module):
    e = begin_routine(module, "hook", PTR, [PTR, PTR, I64, I64])
    words, frame, site, count = e.fn.params
    saved = e.load(PTR, e.offset(words, 8 * records.OWNER), 8)
    e.store(saved, site, 8)
    e.store(e.offset(saved, 8), count, 8)
    probes.move_slots_out(e, frame, count, e.offset(saved, 16))
    objects.incref(e, api.pointer_to(e, True))
    e.ret([api.pointer_to(e, True)])


def test_a_hot_loop_hands_over_its_slots():
    def loop(marker, items):
        for item in items:
            if item is None:
                never = lambda: marker  # noqa: E731
        return never

    twin, profile = shadowed(loop)
    hook, saved, words = Routines("test", define_hook), (ctypes.c_uint64 * 16)(), profile.shadow.words
    words[records.HOOK], words[records.OWNER] = hook.address("hook"), ctypes.addressof(saved)
    words[records.LIMIT] = 3
    marker, items = object(), [[1], [2], [3], [4]]
    counts = [sys.getrefcount(marker), sys.getrefcount(items), sys.getrefcount(items[1])]
    assert twin(marker, items) is LEFT

    site, count = saved[:2]
    assert site == profile.bytecode.loops[0].header.start
    slots = [
        ctypes.cast(address, ctypes.py_object).value if address else "empty"
        for address in saved[2 : 2 + count]
    ]
    for address in filter(None, saved[2 : 2 + count]):
        ctypes.pythonapi.Py_DecRef(ctypes.c_void_p(address))
    assert slots[0].cell_contents is marker and slots[1:4] == [items, [2], "empty"]
    assert list(slots[4]) == [[3], [4]]
    del slots
    assert [sys.getrefcount(marker), sys.getrefcount(items), sys.getrefcount(items[1])] == counts


def test_new_functions_are_reported_once_they_are_whole():
    def outer(x):
        def inner(y=2):
            return x + y

        return inner

    twin, profile = shadowed(outer)
    seen = []
    defined = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object)(lambda function: seen.append(function()) or 1)
    profile.shadow.words[records.DEFINED] = ctypes.cast(defined, ctypes.c_void_p).value
    twin(5)
    assert seen == [7]
