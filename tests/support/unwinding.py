"""Checks an object's unwind tables at every instruction, against what the instructions do.

pyelftools reads the tables and capstone the code. Each path through each function is followed with symbols:
a register or a stack word holds a number (a distance from the caller's stack pointer), the name of the
register whose first value it is, or nothing known.
"""

import io
import re

import capstone
from elftools.dwarf.callframe import FDE
from elftools.elf.elffile import ELFFile


def check_unwind_tables(data):
    """Returns how many instructions were checked."""
    elf = ELFFile(io.BytesIO(data))
    cpu = X86() if elf["e_machine"] == "EM_X86_64" else Arm()
    text = elf.get_section_by_name(".text").data()
    starts = [each["r_addend"] for each in elf.get_section_by_name(".rela.eh_frame").iter_relocations()]
    entries = elf.get_dwarf_info(relocate_dwarf_sections=False).EH_CFI_entries()
    entries = [entry for entry in entries if isinstance(entry, FDE)]
    symbols = elf.get_section_by_name(".symtab").iter_symbols()
    functions = {(s["st_value"], s["st_size"]): s.name for s in symbols if s["st_info"]["type"] == "STT_FUNC"}
    ranges = [(start, entry["address_range"]) for start, entry in zip(starts, entries, strict=True)]
    assert sorted(ranges) == sorted(functions)
    relocated = {each["r_offset"] for each in _relocations(elf, ".rela.text")}
    count = 0
    for (start, size), entry in zip(ranges, entries, strict=True):
        code = {each.address: each for each in cpu.decoder.disasm(text[start : start + size], start)}
        rows = [(row["pc"] - entry["initial_location"] + start, row) for row in entry.get_decoded().table]
        states = _explore(cpu, code, start, relocated)
        for address, state in states.items():
            row = [row for at, row in rows if at <= address][-1]
            where = f"{functions[start, size]}+{address - start:#x}: {code[address].mnemonic}"
            assert state.get(cpu.names[row["cfa"].reg]) == -row["cfa"].offset, where
            for number in cpu.preserved:
                name = cpu.names[number]
                assert state.get(row[number].arg if number in row else name) == name, f"{where}: {name}"
        count += len(states)
    return count


def _relocations(elf, name):
    section = elf.get_section_by_name(name)
    return list(section.iter_relocations()) if section else []


def _explore(cpu, code, start, relocated):
    """What is known before each instruction that direct branches reach."""
    states, pending = {start: cpu.entry()}, [start]
    while pending:
        instruction = code[pending.pop()]
        state = dict(states[instruction.address])
        name, end = instruction.mnemonic, instruction.address + instruction.size
        cpu.step(state, instruction)
        following = [] if name in cpu.ends else [(end, cpu.fall_through(state, instruction, code))]
        target = re.search(r"(?:^|#)(0x\w+|\d+)$", instruction.op_str)
        if (
            re.fullmatch(cpu.branches, name)
            and target
            and not relocated & set(range(instruction.address, end))
        ):
            following.append((int(target[1], 0), state))
        for address, arriving in following:
            known = states.get(address, arriving)
            merged = {key: value for key, value in known.items() if arriving.get(key) == value}
            if merged != states.get(address):
                states[address] = merged
                pending.append(address)
    return states


def _plus(value, number):
    return value + number if isinstance(value, int) else None


class X86:
    names = (*"rax rdx rcx rbx rsi rdi rbp rsp".split(), *(f"r{n}" for n in range(8, 16)), "rip")
    preserved = (3, 6, 12, 13, 14, 15, 16)
    ends = ("ret", "jmp", "ud2")
    branches = r"j\w+"

    def __init__(self):
        self.decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
        self.decoder.detail = True

    def entry(self):
        return {"rsp": -8, -8: "rip"} | {self.names[number]: self.names[number] for number in self.preserved}

    def step(self, state, instruction):
        text = f"{instruction.mnemonic} {instruction.op_str}"
        if found := re.fullmatch(r"push (.+)", text):
            state["rsp"] = _plus(state.get("rsp"), -8)
            state[state["rsp"]] = state.get(found[1]) if state["rsp"] else None
        elif found := re.fullmatch(r"pop (.+)", text):
            state[found[1]] = state.get(state.get("rsp"))
            state["rsp"] = _plus(state.get("rsp"), 8)
        elif found := re.fullmatch(r"(add|sub) rsp, (0x\w+|\d+)", text):
            state["rsp"] = _plus(state.get("rsp"), int(found[2], 0) * (1 if found[1] == "add" else -1))
        elif found := re.fullmatch(r"lea (r\w\w), \[(r[sb]p)(?: ([-+]) (0x\w+|\d+))?\]", text):
            state[found[1]] = _plus(state.get(found[2]), int(found[3] + found[4], 0) if found[3] else 0)
        elif text == "mov rbp, rsp":
            state["rbp"] = state.get("rsp")
        elif instruction.mnemonic not in ("call", "ret"):
            for register in instruction.regs_access()[1]:
                name = instruction.reg_name(register)
                state.pop(re.sub(r"^(r\d+)[dwb]$|^e?(bx|bp|sp)l?$|^(bl)$", _whole, name), None)

    def fall_through(self, state, instruction, code):
        before = code.get(instruction.address - 3)
        ends_probes = instruction.mnemonic == "jne" and before and before.op_str == "rsp, r11"
        return state | {"rsp": state.get("r11")} if ends_probes else state


def _whole(found):
    return found[1] or f"r{found[2] or 'bx'}"


class Arm:
    names = {number: f"x{number}" for number in range(31)} | {31: "sp"} | {64 + n: f"d{n}" for n in range(32)}
    preserved = (*range(19, 31), *range(72, 80))
    ends = ("ret", "b", "br", "brk")
    branches = r"b|b\.\w+|[ct]bn?z"

    def __init__(self):
        self.decoder = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
        self.decoder.detail = True

    def entry(self):
        return {"sp": 0} | {self.names[number]: self.names[number] for number in self.preserved}

    def step(self, state, instruction):
        text = f"{instruction.mnemonic} {instruction.op_str}"
        access = r"(ld|st)(?:p|u?r) ([xd]\d+)(?:, (\w+))?, \[sp(?:, #(\S+))?\](!)?(?:, #(\S+))?"
        if found := re.fullmatch(access, text):
            address = _plus(state.get("sp"), int(found[4] or "0", 0))
            for index, register in enumerate(filter(None, found.group(2, 3))):
                if found[1] == "ld":
                    state[register] = state.get(_plus(address, 8 * index))
                elif address is not None:
                    state[address + 8 * index] = state.get(register)
            if found[5] or found[6]:
                state["sp"] = _plus(address, int(found[6] or "0", 0))
        elif found := re.fullmatch(r"(add|sub|mov) (sp|x29), (sp|x29)(?:, #(\w+)(, lsl #12)?)?", text):
            number = int(found[4] or "0", 0) << (12 if found[5] else 0)
            state[found[2]] = _plus(state.get(found[3]), -number if found[1] == "sub" else number)
        elif instruction.mnemonic not in ("cmp", "cmn", "tst"):  # capstone says that these write.
            for register in instruction.regs_access()[1]:
                name = instruction.reg_name(register)
                name = {"fp": "x29", "lr": "x30"}.get(name, name)
                state.pop(re.sub(r"^[bhsqv](?=\d)", "d", re.sub(r"^w", "x", name)), None)

    def fall_through(self, state, instruction, code):
        return state
