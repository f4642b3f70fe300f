"""`ophid.compile`, `parse` and `optimize`, as docs/python-api.md describes them."""

import array
import ctypes
import gc
import signal
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from llvmlite import ir
from support.maps import is_code
from support.tools import OTHER, c_to_ir, run

import ophid
from ophid.driver.collector import PausedCollector, breathe

Unary = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)

CALLS_HOST = """
    declare i32 @host(i32)
    define i32 @f(i32 %x) {
      %y = call i32 @host(i32 %x)
      ret i32 %y
    }
"""


@pytest.fixture(scope="module")
def lib():
    same = {"bit": "i1", "byte": "i8", "odd": "i24", "int": "i32", "long": "i64"}
    same |= {"single": "float", "double": "double", "pointer": "ptr"}
    return ophid.compile(
        "".join(f"define {t} @{name}({t} %x) {{ ret {t} %x }}\n" for name, t in same.items())
        + """
        @variable = global i32 77
        define zeroext i8 @unsigned(i8 zeroext %x) { ret i8 %x }
        define signext i8 @signed(i8 signext %x) { ret i8 %x }
        define void @"a.b"() { ret void }
        define i32 @address() { ret i32 1 }
        define internal void @own() { ret void }
        define i8 @first(ptr %p) { %b = load i8, ptr %p
                                   ret i8 %b }
        define i32 @apply(ptr %f, i32 %x) { %y = call i32 %f(i32 %x)
                                            ret i32 %y }
        define { i64, i64 } @pair() { ret { i64, i64 } { i64 1, i64 2 } }
        define void @copy(ptr byval([9 x i64]) %p) { ret void }
        define void @fill(ptr sret([9 x i64]) %p) { ret void }
        define i128 @wide() { ret i128 1 }
        """
    )


def test_importing_loads_next_to_nothing():
    script = "import sys; old = set(sys.modules); import ophid; print(*sorted(set(sys.modules) - old))"
    assert run(sys.executable, "-c", script).stdout.split() == ["ophid", "ophid.errors", "ophid.version"]
    script = "import sys, ophid.driver.compiler; print('ctypes' in sys.modules)"
    assert run(sys.executable, "-c", script).stdout == "False\n"


def test_every_public_name_exists():
    assert all(getattr(ophid, name) for name in ophid.__all__)
    assert not hasattr(ophid, "nothing")


def test_values_arrive_and_return_intact(lib):
    assert lib.bit(True) is True and lib.bit(0) is False
    assert [lib.byte(-128), lib.byte(255), lib.unsigned(255), lib.signed(-1)] == [-128, -1, 255, -1]
    assert [lib.odd(-5), lib.odd(2**23), lib.int(2**32 - 2), lib.int(numpy.int16(9))] == [-5, -(2**23), -2, 9]
    assert [lib.long(-(2**63)), lib.long(2**64 - 1)] == [-(2**63), -1]
    assert [lib.single(0.1), lib.double(0.1), lib.double(3)] == [float(numpy.float32(0.1)), 0.1, 3.0]
    assert [lib.pointer(None), lib.pointer(2**64 - 1), lib.pointer(numpy.uint64(8))] == [0, 2**64 - 1, 8]
    assert lib["a.b"]() is None


def test_many_arguments_and_variadic_ones():
    params = ", ".join(f"signed char c{i}, float f{i}" for i in range(12))
    total = " + ".join(f"c{i} * f{i}" for i in range(12))
    source = f"""
        #include <stdarg.h>
        #include <stdio.h>
        float dot({params}) {{ return {total}; }}
        int format(char *out, char *form, ...) {{
            va_list v;
            va_start(v, form);
            return vsprintf(out, form, v);
        }}"""
    lib = ophid.compile(c_to_ir(source))
    assert lib.dot(*(n for i in range(12) for n in (-i, i + 0.5))) == sum(-i * (i + 0.5) for i in range(12))
    out = ctypes.create_string_buffer(64)
    lib.format(out, b"%d %ld %.1f %.1f %s", -1, 2**40, 2.5, ctypes.c_float(0.5), b"end")
    assert out.value == b"-1 1099511627776 2.5 0.5 end"
    with pytest.raises(TypeError, match=r"takes at least 2 arguments \(1 given\)"):
        lib.format(out)


@pytest.mark.parametrize(
    ("name", "args", "kind", "message"),
    [
        ("int", (), TypeError, r"int\(\) takes 1 argument \(0 given\)"),
        ("int", (1, 2), TypeError, r"\(2 given\)"),
        ("int", (1.0,), TypeError, "argument 1: 'float'"),
        ("int", (None,), TypeError, "NoneType"),
        ("int", (2**32,), OverflowError, "i32 takes -2147483648 to 4294967295"),
        ("long", (-(2**63) - 1,), OverflowError, "i64 takes"),
        ("bit", (2,), OverflowError, "i1 takes 0 to 1"),
        ("unsigned", (-1,), OverflowError, "0 to 255"),
        ("signed", (128,), OverflowError, "-128 to 127"),
        ("double", ("1",), TypeError, "str"),
        ("double", (10**400,), OverflowError, "argument 1"),
        ("pointer", ("text",), TypeError, "not str"),
        ("pointer", (1.5,), TypeError, "not float"),
        ("pointer", (numpy.float64(1.5),), TypeError, "not float64"),
        ("pointer", (True,), TypeError, "not bool"),
        ("pointer", (-1,), OverflowError, "not an address"),
        ("pointer", (numpy.arange(8)[::2],), TypeError, "contiguous"),
        ("apply", (None, "x"), TypeError, "argument 2"),
        ("pair", (), ophid.Error, "'pair' cannot be called from Python: it passes an aggregate"),
        ("copy", (None,), ophid.Error, "byval"),
        ("fill", (None,), ophid.Error, "sret"),
        ("wide", (), ophid.Error, "i128"),
    ],
)
def test_a_bad_call_is_an_error(lib, name, args, kind, message):
    with pytest.raises(kind, match=message):
        lib[name](*args)


def test_what_a_pointer_takes(lib):
    class Record(ctypes.Structure):
        _fields_ = (("x", ctypes.c_int8), ("p", ctypes.c_void_p))

    cell, frozen = ctypes.c_int8(5), numpy.full((2, 3), 5, "i1", order="F")
    frozen.flags.writeable = False
    buffers = [b"\5", bytearray(b"\5"), memoryview(b"\0\5")[1:], array.array("b", [5]), frozen, frozen.ctypes]
    objects = [cell, Record(5), (ctypes.c_int8 * 2)(5), ctypes.c_char_p(b"\5")]
    pointers = [ctypes.byref(cell), ctypes.pointer(cell), ctypes.c_void_p(ctypes.addressof(cell))]
    for each in [*buffers, *objects, *pointers, ctypes.addressof(cell)]:
        assert lib.first(each) == 5, each
    assert lib.pointer(frozen) == frozen.ctypes.data
    assert lib.apply(Unary(lambda x: x + 1), 1) == lib.apply(lib.int, 2) == 2


def test_a_buffer_cannot_move_during_the_call_and_only_then():
    data, refused = bytearray(4), []

    def grow(_):
        try:
            data.extend(bytes(1000))
        except BufferError:
            refused.append(True)
        return 0

    text = CALLS_HOST.replace("@f(i32 %x)", "@f(i32 %x, ptr %p)")
    ophid.compile(text, symbols={"host": Unary(grow)}).f(0, data)
    grow(0)
    assert (refused, len(data)) == ([True], 1004)


def test_names(lib):
    assert ctypes.c_int.from_address(lib.address("variable")).value == 77
    assert Unary(lib.address("int"))(3) == 3
    assert lib["address"]() == 1
    assert "a.b" in lib and "a.b" in dir(lib) and "own" not in lib
    with pytest.raises(AttributeError, match="exports nothing named 'own'"):
        lib.own()
    with pytest.raises(KeyError, match="is a variable"):
        lib["variable"]
    with pytest.raises(KeyError, match="exports nothing named 'none'"):
        lib.address("none")


def test_a_mistyped_name_gets_the_nearest(lib):
    with pytest.raises(AttributeError, match="the nearest is 'variable'"):
        lib.varaible()
    assert "'explain'?" in run(sys.executable, "-c", "import ophid; ophid.explian", check=False).stderr
    assert not hasattr(ophid.compile(""), "anything")


def test_public_names_have_docstrings():
    methods = [value for name, value in vars(ophid.Builder).items() if not name.startswith("_")]
    public = [getattr(ophid, name) for name in ophid.__all__ if name != "__version__"]
    assert [each for each in public + methods if not each.__doc__] == []


def test_a_call_releases_the_gil():
    source = "void wait(volatile char *flags) { flags[0] = 1; while (!flags[1]); }"
    flags = bytearray(2)
    thread = threading.Thread(target=ophid.compile(c_to_ir(source)).wait, args=[flags])
    thread.start()
    while not flags[0]:
        pass
    flags[1] = 1
    thread.join()


def test_host_symbols():
    callback = Unary(lambda x: 2 * x)
    address = ctypes.cast(callback, ctypes.c_void_p)
    other = ophid.compile("define i32 @twice(i32 %x) { %y = shl i32 %x, 1\n ret i32 %y }")
    for host in (callback, address, address.value, other.twice):
        assert ophid.compile(CALLS_HOST, symbols={"host": host}).f(21) == 42
    cell = ctypes.c_int(5)
    source = "extern int cell; int rand(void); int f(void) { return cell++ + rand(); }"
    lib = ophid.compile(
        c_to_ir(source), symbols={"cell": cell, "rand": ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 4)}
    )
    assert (lib.f(), cell.value) == (9, 6)
    with pytest.raises(TypeError, match=r"symbols\['host'\].*CFUNCTYPE"):
        ophid.compile(CALLS_HOST, symbols={"host": abs})


def test_a_callback_lives_as_long_as_the_code_even_if_it_refers_to_it():
    def make():
        callback = Unary(lambda x: x and lib.f(x - 1) + 2)
        lib = ophid.compile(CALLS_HOST, symbols={"host": callback})
        return lib.f, lib.address("f"), weakref.ref(callback)

    f, address, callback = make()
    gc.collect()
    assert f(3) == 6
    del f
    gc.collect()
    assert callback() is None and not is_code(address)


def test_compiling_leaves_a_module_intact_and_optimising_does_not():
    module = ophid.parse(c_to_ir("static int n; int bump(int by) { int old = n; return n = old + by; }"))
    text = str(module)
    one, other = ophid.compile(module), ophid.compile(module)
    assert (one.bump(2), one.bump(2), other.bump(1)) == (2, 4, 1)
    assert str(module) == text and "alloca" in text
    assert ophid.optimize(module) is None
    assert "alloca" not in str(module)
    assert ophid.compile(module).bump(7) == ophid.compile(str(module)).bump(7) == 7


def test_llvmlite():
    module = ir.Module()
    fn = ir.Function(module, ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 2), "my sum")
    builder = ir.IRBuilder(fn.append_basic_block())
    builder.ret(builder.fadd(*fn.args))
    assert ophid.compile(str(module))["my sum"](1.5, 2) == 3.5
    with pytest.raises(TypeError, match=r"pass str\(module\)"):
        ophid.compile(module)


def test_bad_input():
    with pytest.raises(ophid.Error, match=r"^<string>:2:\d+: error: .*\n  ret i32 %x\n +\^"):
        ophid.compile("define i32 @f() {\n  ret i32 %x\n}")
    with pytest.raises(ophid.Error, match=f"is for '{OTHER}"):
        ophid.compile(c_to_ir("int x;", OTHER))
    with pytest.raises(TypeError, match="not bytes"):
        ophid.parse(b"")
    with pytest.raises(TypeError, match="not str"):
        ophid.optimize("")


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_is_left_as_it_was(enabled):
    (gc.enable if enabled else gc.disable)()
    try:
        ophid.compile("")
        with pytest.raises(ophid.Error):
            ophid.compile("nonsense")
        first, second = PausedCollector(), PausedCollector()  # As two threads might overlap.
        first.__enter__(), second.__enter__()
        assert not gc.isenabled()
        first.__exit__(), second.__exit__()
        assert gc.isenabled() == enabled
    finally:
        gc.enable()


def test_threads_compile_at_once():
    text = c_to_ir("int f(int n) { int s = 0; while (n) s += n-- * 12345; return s; }")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda k: ophid.compile(text.replace("12345", str(k))).f(10), range(24)))
    assert results == [55 * k for k in range(24)] and gc.isenabled()


def test_a_time_out_waits_for_the_end_of_a_pass():
    def expire(number, frame):
        raise TimeoutError

    steps, before = [], signal.signal(signal.SIGALRM, expire)
    try:
        with pytest.raises(TimeoutError), PausedCollector():
            signal.raise_signal(signal.SIGALRM)
            steps.append("the pass goes on")
            breathe()
            steps.append("the next one starts")
        assert (steps, signal.getsignal(signal.SIGALRM)) == (["the pass goes on"], expire)
    finally:
        signal.signal(signal.SIGALRM, before)
