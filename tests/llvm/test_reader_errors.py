"""Bad and unsupported IR gets one located error. In each case `»` marks where the caret belongs."""

import pytest

from ophid.errors import Error
from ophid.llvm.reader import read_module


def function(body, before=""):
    return f"{before}\ndefine i32 @f(i32 %a, i64 %n, i1 %c, ptr %p) {{\nentry:\n  {body}\n}}\n"


def instruction(line, before=""):
    return function(f"{line}\n  ret i32 0", before)


def diamond(join):
    return function(
        f"br i1 %c, label %l, label %r\nl:\n %x = add i32 %a, 1\n br label %j\nr:\n br label %j\nj:\n {join}"
    )


MALFORMED = [
    (function("ret i32 »%nope"), "%nope is not defined"),
    (instruction("%z = mul i32 »%nope, 0"), "%nope is not defined"),
    (instruction("call void @llvm.lifetime.end.p0(ptr »%nope)"), "%nope is not defined"),
    (function("ret i32 0\ndead:\n ret i32 »%nope"), "%nope is not defined"),
    (function("br label »%nowhere"), "the label %nowhere is not defined"),
    (function("br label »%a"), "is a value, not a block"),
    (function("ret i32 »%entry"), "is a block, not a value"),
    (instruction("call void »@g()"), "@g is not defined"),
    (instruction("%x = alloca »%T"), "no type is named %T"),
    (instruction("%x = load i32, ptr %p, !tbaa »!7"), "!7 is not defined"),
    (instruction("»%a = add i32 1, 2"), "%a is defined twice"),
    (instruction("»%entry = add i32 1, 2"), "%entry is defined twice"),
    (function("br label %b\nb:\n ret i32 0\n»b:\n ret i32 1"), "%b is defined twice"),
    ("@g = global i32 0\n»@g = global i32 1", "@g is defined twice"),
    ("declare void @g()\ndefine void »@g() { ret void }", "@g is defined twice"),
    ("%T = type {}\n»%T = type {}", "%T is defined twice"),
    (instruction("%t = add i32 %a, »%n"), "%n is i64, but this add takes i32"),
    (function("br label %b\nc2:\n ret i32 »%x\nb:\n %x = add i64 %n, 1\n br label %c2"), "%x is i64, but"),
    (function("ret »i64 %n"), "returns i32, not i64"),
    (function("br »i32 %a, label %b, label %b\nb:\n ret i32 0"), "expected i1, found i32"),
    (instruction("%x = add »double 1.0, 2.0"), "expected an integer type"),
    (instruction("%x = fadd double »1, 2.0"), "expected a value of type double"),
    (instruction("%x = fadd float »0.1, 2.0"), "not exactly a float"),
    (instruction("%x = zext i64 %n to »i32"), "zext cannot turn i64 into i32"),
    (instruction("%x = load i32, »i64 %n"), "expected ptr, found i64"),
    (instruction("%x = load i32, ptr %p, align »3"), "power of two"),
    (instruction("»%x = store i32 0, ptr %p"), "no result"),
    (instruction("%x = getelementptr {i8}, ptr %p, i32 0, »i32 1"), "constant below 1"),
    (instruction("%x = extractvalue {i8} undef, »1"), "has no member 1"),
    (instruction("%x = call i32 »@llvm.ctpop.i32(i64 %n)"), "cannot be called as i32 (i64)"),
    (instruction("call void (i32) %p(»i64 0)"), "expected i32, found i64"),
    (instruction("»call void @llvm.va_start(ptr %p)"), "takes '...'"),
    (instruction("%x = »frobnicate i32 %a"), "'frobnicate' is not a known instruction"),
    (instruction("%x = add i32 »%x, 1"), "%x is used before its definition"),
    (instruction("%y = and i32 »%x, 0\n %x = add i32 %a, 1"), "%x is used before its definition"),
    (diamond("ret i32 »%x"), "%x is defined in %l, which does not dominate"),
    (diamond("%y = mul i32 »%x, 0\n ret i32 %y"), "does not dominate"),
    (diamond("%y = phi i32 [%x, %l], [»%x, %r]\n ret i32 %y"), "does not dominate"),
    (function("ret i32 »%x\ndead:\n %x = add i32 1, 2\n ret i32 0"), "does not dominate"),
    (diamond("»%y = phi i32 [%x, %l]\n ret i32 %y"), "no input for an edge from %r"),
    (diamond("%y = phi i32 [%x, %l], [0, %r], [1, »%entry]\n ret i32 %y"), "%entry does not branch to"),
    (diamond("%y = phi i32 [%x, %l], [0, %r], [0, »%r]\n ret i32 %y"), "more inputs than edges"),
    (diamond("%z = add i32 1, 1\n %y = »phi i32 [%x, %l], [0, %r]\n ret i32 %y"), "must come before"),
    (
        function("br i1 %c, label %j, label %j\nj:\n %y = phi i32 [0, %entry], [»1, %entry]\n ret i32 %y"),
        "two different inputs for %entry",
    ),
    (function("br label »%entry"), "entry block"),
    (function("switch i32 %a, label %b [i32 1, label %b »i32 1, label %b]\nb: ret i32 0"), "listed twice"),
    (function("%x = add i32 1, 2\n»b:\n ret i32 0"), "%entry does not end in a terminator"),
    ("define i32 @f() {\n  %x = add i32 1,»", "the file ends before the '{' of line 1"),
    ("define void @f() »{\n ret void\ndefine void @g() {\n ret void\n}", "never closed"),
    ('@s = constant [2 x i8] c»"a', "never closed"),
    ("@g = global»", "expected a type, found the end of the file"),
    ('@s = constant [2 x i8] »c"abc"', "this string is [3 x i8]"),
    ("@g = global [2 x i8] [i8 1»]", "needs 2 members"),
    ("@g = global i32 0 »1", "expected a new definition"),
    ("»%T = type { i32, [1 x %U] }\n%U = type { %T }", "contains itself"),
    ("»%T = type %T", "contains itself"),
    ("%T = type opaque\n@g = global »%T zeroinitializer", "has no size"),
    ("@g = global " + "[1 x " * 100 + "»" + "[1 x " * 9900 + "i8" + "]" * 10000 + " undef", "nested more"),
    ("»" + "".join(f"%t{n} = type {{ %t{n + 1} }}\n" for n in range(5000)) + "%t5000 = type {}", "nested"),
    ("@g = global ptr " + "bitcast (ptr " * 100 + "»bitcast (ptr null" + " to ptr)" * 101, "nested more"),
    ("@g = global »[99999999999 x [99999999999 x i8]] undef", "larger than any address space"),
    (instruction("%x = load »[100000000 x i8], ptr %p"), "too large for a value"),
    (instruction("%x = load »[100000000 x {}], ptr %p"), "too large for a value"),
    ("@g = global i8 0\n»\0", "NUL"),
    (instruction("»% = add i32 1, 2"), "expected a name after '%'"),
    ("declare void @llvm.tr»", "found the end of the file"),
    ('target datalayout = »"e-q7"', "malformed"),
    ("»int main(void) { return 0; }", "expected a definition or declaration of LLVM IR"),
]

UNSUPPORTED = [
    (instruction("%x = add »<vscale x 4 x i32> undef, undef"), "scalable"),
    (instruction("%x = load »<2000 x i8>, ptr %p"), "1024 lanes"),
    (instruction("%x = load »bfloat, ptr %p"), "bfloat"),
    (instruction("%x = zext i32 %a to »i4097"), "the widest integer is i4096"),
    (instruction("%x = load atomic i32, ptr %p »release, align 4"), "an ordering"),
    (instruction("%x = atomicrmw fadd ptr %p, »i32 1 seq_cst"), "does not apply"),
    (instruction("»invoke void %p() to label %entry unwind label %entry"), "invoke"),
    (function("»resume i32 0"), "resume"),
    (function('»callbr void asm "", ""() to label %entry []'), "asm goto"),
    (instruction("%x = va_arg ptr %p, »i128"), "va_arg of i128"),
    (
        instruction('call void »asm "nop; cpuid", ""()'),
        "inline asm is not supported, beyond hints and fences: 'cpuid'",
    ),
    (instruction('%x = call i64 »asm "", "={rsp}"()'), "constraints"),
    (instruction('call void %p() »[ "deopt"() ]'), "operand bundle"),
    (instruction("%x = call i64 »@llvm.x86.rdpmc(i32 0)"), "llvm.x86.rdpmc"),
    (instruction("call »ghccc void %p()"), "ghccc"),
    ('declare void »@g(<8 x float>) "target-features"="+avx"', "AVX register"),
    ("declare void @g(i32 »inreg)", "inreg"),
    ("declare »coldcc void @g()", "coldcc"),
    ("declare void @g() »novel", "novel"),
    ("attributes #0 = { »naked }", "naked"),
    ("@g = addrspace(»3) global i8 0", "addrspace"),
    ("@g = global i32 »ptrtoint (ptr @g to i32)", "initializer"),
    ('»module asm "nop"', "module asm"),
    ('target datalayout = »"E-i64:64"', "big-endian"),
    ('target datalayout = »"e-p:32:32"', "64 bits"),
]


@pytest.mark.parametrize(("marked", "words"), MALFORMED + UNSUPPORTED, ids=lambda text: text[-40:].strip())
def test_error_is_located(marked, words):
    before = marked[: marked.index("»")]
    line, column = before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1
    with pytest.raises(Error) as caught:
        read_module(marked.replace("»", ""), "in.ll")
    first, _, carets = str(caught.value).split("\n")
    assert first.startswith(f"in.ll:{line}:{column}: error: ")
    assert words in first
    assert "^" in carets


def test_error_shows_the_line_and_marks_the_token():
    with pytest.raises(Error) as caught:
        read_module("\ufeff" + instruction("\t%t = add i32 %a, %n ; é").replace("\n", "\r\n"), "sum.ll")
    assert str(caught.value).split("\n") == [
        "sum.ll:4:21: error: %n is i64, but this add takes i32",
        "  \t%t = add i32 %a, %n ; é",
        "  \t                 ^^",
    ]


@pytest.mark.parametrize("errors", ["surrogateescape", "replace"])
def test_bitcode_is_named(errors):
    with pytest.raises(Error, match="bitcode"):
        read_module(b"BC\xc0\xde5\x14\0\0".decode("utf-8", errors))
