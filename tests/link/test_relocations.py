"""Relocations, judged by readelf, by what the system linker makes of them, and by running."""

import io
import re
import struct

import pytest
from elftools.elf.elffile import ELFFile
from support.tools import CPUS, find, link, link_and_run, run

from ophid.link.elf import write_object
from ophid.link.image import DIRECT, EXECUTABLE, THROUGH_STUB, WRITABLE, Image, Relocation, RelocationKind
from ophid.targets.aarch64 import relocations as aarch64
from ophid.targets.x86_64 import relocations as x86_64

MODULES = {"x86_64": x86_64, "aarch64": aarch64}


def kinds_of(cpu):
    return [each for each in vars(MODULES[cpu]).values() if isinstance(each, RelocationKind)]


def instruction_for(kind):
    """Bits around the field, which a patch must leave alone."""
    if kind.name.endswith("26"):
        return 0x94000000
    return 0x9000001F if kind.name.endswith(("HI21", "NC")) else 0


@pytest.mark.parametrize("cpu", CPUS)
def test_numbers_are_the_standard_ones(cpu, tmp_path):
    image = Image("numbers", MODULES[cpu].ARCHITECTURE)
    text = image.section(".text", EXECUTABLE)
    for kind in kinds_of(cpu):
        text.relocations.append(Relocation(text.reserve(8, 8), kind, image.label("x"), 0))
    (tmp_path / "numbers.o").write_bytes(write_object(image))
    listing = run(find("readelf"), "--relocs", "--wide", tmp_path / "numbers.o").stdout
    assert re.findall(r"R_\w+", listing) == [kind.name for kind in kinds_of(cpu)]


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("data_address", [0x1001230, 0x6FFF0F0])
def test_patches_agree_with_the_linker(cpu, data_address, tmp_path):
    image = Image("patches", MODULES[cpu].ARCHITECTURE)
    text, data = image.section(".text", EXECUTABLE), image.section(".data", WRITABLE)
    data.append(bytes(0x4000), 16)
    start = image.label("_start")
    start.section = text
    for kind in kinds_of(cpu):
        if kind.route in (DIRECT, THROUGH_STUB):
            for offset in (0, 0xFF0, 0x1230, 0x3FF0):
                place = text.append(struct.pack("<II", instruction_for(kind), 0), 8)
                text.relocations.append(Relocation(place, kind, data.label_at(offset), -16))
    text_address = 0x4000000
    flags = ["-nostdlib", "-static", "-no-pie", f"-Wl,-Ttext={text_address:#x},-Tdata={data_address:#x}"]
    program = link(cpu, [write_object(image)], tmp_path, [*flags, "-Wl,--build-id=none"])
    linked = ELFFile(io.BytesIO(program.read_bytes())).get_section_by_name(".text").data()

    ours = memoryview(bytearray(b"".join(chunk for _, chunk in text.chunks)))
    for each in text.relocations:
        address = data_address + each.label.offset + each.addend
        assert each.kind.patch(ours, each.offset, text_address + each.offset, address)
    assert linked[: len(ours)] == ours.tobytes()


@pytest.mark.parametrize(
    ("kind", "reach", "step"),
    [(x86_64.PC32, 2**31, 1), (aarch64.CALL26, 2**27, 4), (aarch64.ADR_PREL_PG_HI21, 2**32, 4096)],
)
def test_reach_ends_where_the_field_does(kind, reach, step):
    place = 2**40
    distances = [-reach - step, -reach, reach - step, reach]
    fits = [kind.patch(memoryview(bytearray(4)), 0, place, place + distance) for distance in distances]
    assert fits == [False, True, True, False]


def test_a_scaled_offset_must_be_aligned():
    assert not aarch64.LDST64_ABS_LO12_NC.patch(memoryview(bytearray(4)), 0, 0, 0x1004)


@pytest.mark.parametrize("cpu", CPUS)
def test_a_stub_jumps_with_the_arguments_intact(cpu, tmp_path):
    marker = 0x1122334455667788
    stub = MODULES[cpu].ARCHITECTURE.stub(marker)
    source = f"""
        #include <stdio.h>
        #include <string.h>
        #include <sys/mman.h>
        int main(void) {{
            unsigned char stub[] = {{{", ".join(map(str, stub))}}};
            char *page = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            memcpy(page, stub, sizeof stub);
            *(void **)(page + {stub.index(struct.pack("<Q", marker))}) = printf;
            mprotect(page, 4096, PROT_READ | PROT_EXEC);
            ((int (*)(const char *, ...))page)("%d %d %d %d %d %.1f", 1, 2, 3, 4, 5, 6.5);
        }}"""
    assert link_and_run(cpu, [source], tmp_path).stdout == "1 2 3 4 5 6.5"
