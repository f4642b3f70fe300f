"""Objects for both CPUs, judged by pyelftools and by the system's linkers."""

import io

import pytest
from elftools.elf.elffile import ELFFile
from support.tools import CPUS, HOST, OTHER, c_to_ir, execute, gcc, link, link_and_run, run, triple

import ophid
from ophid.driver.compiler import compile_object
from ophid.driver.options import Options
from ophid.llvm.reader import read_module
from ophid.targets import find_target

each_cpu = pytest.mark.parametrize("cpu", CPUS)
WRITE, ALLOC, EXECUTE, TLS = 1, 2, 4, 0x400


def object_of(text, cpu=HOST):
    return compile_object(read_module(text), find_target(cpu), Options())


def c_object(source, cpu, *flags):
    return object_of(c_to_ir(source, cpu, flags=flags), cpu)


def symbol(elf, name):
    return elf.get_section_by_name(".symtab").get_symbol_by_name(name)[0]


def section_of(elf, name):
    return elf.get_section(symbol(elf, name)["st_shndx"])


@each_cpu
def test_each_variable_gets_the_section_that_suits_it(cpu):
    text = """
        @data = global i32 7
        @zero = global [10 x i64] zeroinitializer, align 64
        @fixed = constant i16 9
        @table = constant ptr @data
        @mine = thread_local global i32 1
        @mine0 = thread_local global i32 0
        @named = global i8 1, section "mine"
        @named0 = global [100 x i8] zeroinitializer, section ".arena"
        define void @f() section ".text.hot" { ret void }
    """
    elf = ELFFile(io.BytesIO(object_of(text, cpu)))
    expected = {
        "data": (".data", "SHT_PROGBITS", ALLOC | WRITE, 4),
        "zero": (".bss", "SHT_NOBITS", ALLOC | WRITE, 80),
        "fixed": (".rodata", "SHT_PROGBITS", ALLOC, 2),
        "table": (".data.rel.ro", "SHT_PROGBITS", ALLOC | WRITE, 8),
        "mine": (".tdata", "SHT_PROGBITS", ALLOC | WRITE | TLS, 4),
        "mine0": (".tbss", "SHT_NOBITS", ALLOC | WRITE | TLS, 4),
        "named": ("mine", "SHT_PROGBITS", ALLOC | WRITE, 1),
        "named0": (".arena", "SHT_NOBITS", ALLOC | WRITE, 100),
    }
    for name, facts in expected.items():
        section = section_of(elf, name)
        assert (section.name, section["sh_type"], section["sh_flags"], symbol(elf, name)["st_size"]) == facts
    assert section_of(elf, "zero")["sh_addralign"] == 64
    assert (section_of(elf, "f").name, section_of(elf, "f")["sh_flags"]) == (".text.hot", ALLOC | EXECUTE)
    assert symbol(elf, "f")["st_size"] > 0
    assert elf.get_section_by_name(".note.GNU-stack")["sh_flags"] == 0


def test_bindings_and_visibility():
    text = """
        @own = internal global i32 1
        @soft = weak global ptr @own
        @shy = hidden global ptr @maybe
        @maybe = extern_weak global i32
        @shared = common global [3 x i64] zeroinitializer, align 32
        @"caf\\C3\\A9 x" = protected global i8 0
        @elsewhere = available_externally global i32 1
    """
    elf = ELFFile(io.BytesIO(object_of(text)))
    bindings = [symbol(elf, name)["st_info"]["bind"] for name in ("own", "soft", "shy", "maybe", "shared")]
    assert bindings == ["STB_LOCAL", "STB_WEAK", "STB_GLOBAL", "STB_WEAK", "STB_GLOBAL"]
    assert symbol(elf, "shy")["st_other"]["visibility"] == "STV_HIDDEN"
    assert symbol(elf, "maybe")["st_shndx"] == "SHN_UNDEF"
    shared = symbol(elf, "shared")
    assert (shared["st_shndx"], shared["st_value"], shared["st_size"]) == ("SHN_COMMON", 32, 24)
    assert "café x\0".encode() in elf.get_section_by_name(".strtab").data()
    assert elf.get_section_by_name(".symtab").get_symbol_by_name("elsewhere") is None


@each_cpu
def test_page_aligned_zeros_take_no_file_space(cpu, tmp_path):
    text = """
        @before = global i8 0, section ".bss.page_aligned"
        @page = global [1048576 x i8] zeroinitializer, section ".bss.page_aligned", align 4096
    """
    contents = object_of(text, cpu)
    section = section_of(ELFFile(io.BytesIO(contents)), "page")
    assert (section.name, section["sh_type"]) == (".bss.page_aligned", "SHT_NOBITS")
    assert (section["sh_flags"], section["sh_addralign"]) == (ALLOC | WRITE, 4096)
    assert len(contents) < 4096
    main = "extern char page[]; int main(void) { return (unsigned long)page % 4096 || page[1048575]++; }"
    assert link_and_run(cpu, [contents, main], tmp_path).returncode == 0


@each_cpu
@pytest.mark.parametrize("flags", [["-pie"], ["-no-pie"]])  # Static glibc cannot reach its own data.
def test_gigabytes_of_zeros_push_nothing_out_of_reach(cpu, flags, tmp_path):
    source = """
        int printf(const char *, ...);
        static volatile int before;
        static volatile char one[2200u << 20];
        volatile char two[2200u << 20];
        static volatile char three[5 << 20];
        static volatile int after;
        int neighbour(void);
        int main(void) {
            before = 1, after = 2, one[sizeof one - 1] = 3, two[sizeof two - 1] = 4, three[9] = 5;
            printf("%d%d%d", before, after, one[sizeof one - 1]);
            printf("%d%d%d", two[sizeof two - 1], three[9], neighbour());
        }"""
    contents = c_object(source, cpu)
    assert len(contents) < 8192
    neighbour = "static volatile int n; int neighbour(void) { return n += 6; }"
    program = link(cpu, [contents, neighbour], tmp_path, flags)
    assert program.stat().st_size < 2 << 20
    assert execute(cpu, program).stdout == "123456"


@each_cpu
def test_a_huge_constant_or_common_array_of_zeros_takes_no_file_space(cpu, tmp_path):
    text = """
        @fixed = constant [1073741824 x i8] zeroinitializer
        @shared = common global [1073741824 x i8] zeroinitializer
    """
    main = "extern char fixed[], shared[]; int main(void) { return fixed[1 << 29] + shared[1 << 29]++; }"
    program = link(cpu, [object_of(text, cpu), main], tmp_path)
    assert program.stat().st_size < 1 << 20
    assert execute(cpu, program).returncode == 0


@each_cpu
@pytest.mark.parametrize("flags", [[], ["-fPIC"]])
def test_an_object_works_in_a_shared_library(cpu, flags, tmp_path):
    source = """
        #include <stdio.h>
        int counter = 1;
        _Thread_local int mine = 30;
        static const char *const names[] = {"zero", "one", "two", "three"};
        int bump(void) { return ++counter; }
        void *address_of_bump(void) { return bump; }
        void show(void) { fprintf(stdout, "%s %d", names[bump()], ++mine); }"""
    (tmp_path / "part.o").write_bytes(c_object(source, cpu, *flags))
    library = tmp_path / "libpart.so"
    run(gcc(cpu), "-shared", "-Wl,-z,text,--fatal-warnings", tmp_path / "part.o", "-o", library)
    main = """
        extern int counter;
        extern _Thread_local int mine;
        int bump(void);
        void show(void), *address_of_bump(void);
        int main(void) { counter++, mine++; show(); return address_of_bump() != bump; }"""
    assert link_and_run(cpu, [main, library], tmp_path, ["-fno-pie", "-no-pie"]).stdout == "three 32"


@each_cpu
def test_constructors_and_destructors_take_their_turn_across_objects(cpu, tmp_path):
    def source(*priorities):
        return "int printf(const char *, ...);" + "".join(
            f'__attribute__(({kind}({n}))) static void {kind}{n}(void) {{ printf("{kind[0]}{n} "); }}'
            for n in priorities
            for kind in ("constructor", "destructor")
        )

    inputs = [c_object(source(65535, 1000, 200), cpu), source(500) + "int main(void) {}"]
    assert link_and_run(cpu, inputs, tmp_path).stdout == "c200 c500 c1000 c65535 d65535 d1000 d500 d200 "


@each_cpu
def test_weak_common_and_table_symbols_merge_with_other_objects(cpu, tmp_path):
    ours = """
        int printf(const char *, ...);
        __attribute__((weak)) int soft = 1;
        __attribute__((weak)) int absent(void);
        int shared;
        __attribute__((section("table"), used)) static int entry;
        extern int __start_table[], __stop_table[];
        void set(void);
        int main(void) {
            set();
            printf("%d %d %d %ld", soft, !absent, shared, __stop_table - __start_table);
        }"""
    theirs = """
        int soft = 2, shared;
        __attribute__((section("table"))) int other = 5;
        void set(void) { shared = 7; }"""
    assert link_and_run(cpu, [c_object(ours, cpu, "-fcommon"), theirs], tmp_path).stdout == "2 1 7 2"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\n@x = global i32 1, section ".bss.x"', r"<string>:2:\d+: error: @x is not zero"),
        ('@x = global ptr @x, section ".bss"', "holds only zeros"),
        ('@x = global i32 1, section ".tdata"', "must both be thread-local"),
        ('@x = thread_local global i32 1, section ".data"', "must both be thread-local"),
        ('define void @f() section ".bss.f" { ret void }', "cannot go in the data section"),
        ('@x = global i8 1, section "s"\ndefine void @f() section "s" { ret void }', "writable and exec"),
        ('@x = global i8 1, section ".text"', "writable and executable"),
        (
            "@x = global { i8, [4000000000 x i8] } { i8 1, [4000000000 x i8] zeroinitializer }",
            "at most 1 GiB",
        ),
        ("@x = global [80000000000000 x i8] zeroinitializer", "too large"),
        (
            f'target triple = "{triple(OTHER)}"',
            f"is for '{triple(OTHER)}', and cannot be compiled for {HOST}",
        ),
    ],
)
def test_what_cannot_be_laid_out_is_an_error(text, message):
    with pytest.raises(ophid.Error, match=message):
        object_of(text)
