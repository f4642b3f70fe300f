"""Seeded random C signatures, as a program in two halves that call each other.

Compiled with -DHERE=a -DTHERE=b, the text defines functions `fN_a`, and `calls_a`, which calls each `fN_b`.
Callees print every scalar they receive, and callers every scalar they get back. What that must be is
worked out here, so two compilers that are wrong in the same way still fail.
"""

import random
from typing import NamedTuple

INTEGERS = {
    "signed char": (8, True),
    "unsigned char": (8, False),
    "short": (16, True),
    "unsigned short": (16, False),
    "int": (32, True),
    "unsigned": (32, False),
    "long": (64, True),
}
FLOATS = ["float", "double"]
WIDE = "__int128"
SCALARS = [*INTEGERS, *FLOATS * 3, "_Bool", "void *"]
PROMOTED = dict.fromkeys(["signed char", "unsigned char", "short", "unsigned short", "_Bool"], "int")
PROMOTED["float"] = "double"

PRELUDE = """\
#include <stdarg.h>
#define PASTE(name, side) name##_##side
#define ON(side, name) PASTE(name, side)
void see_integer(const char *place, long value), see_float(const char *place, double value);
long hidden(long value);
"""
# `hidden` leaves junk above a narrow argument, wherever the ABI allows that.
MAIN = """\
#include <stdio.h>
void see_integer(const char *place, long value) { printf("%s %ld\\n", place, value); }
void see_float(const char *place, double value) { printf("%s %.2f\\n", place, value); }
long hidden(long value) { return value; }
void calls_a(void), calls_b(void);
int main(void) { setvbuf(stdout, 0, _IOLBF, 0); calls_a(); calls_b(); }
"""


class Type(NamedTuple):
    name: str
    leaves: list  # The path to each scalar in it, with that scalar's type.


class Datum(NamedTuple):
    type: Type
    expression: str
    printed: list  # For each leaf, the numbers that it shows as.


class Program:
    def __init__(self, seed, count, wide=True):
        self.random = random.Random(seed)
        self.scalars = [*SCALARS, WIDE] if wide else SCALARS
        self.declarations = []
        self.definitions = []
        self.lines = []
        for number in range(count):
            self._add_function(f"f{number}", is_variadic=number % 3 == 2)
        calls = " ".join(f"call_f{number}();" for number in range(count))
        self.definitions.append(f"void ON(HERE, calls)(void) {{ {calls} }}")
        self.text = "\n".join([PRELUDE, *self.declarations, *self.definitions, ""])
        self.expected = self.lines * 2

    def _add_function(self, name, is_variadic):
        # A signature that leans to one kind of register runs out of it, which is where ABIs get subtle.
        leaning = self.random.choice([self.scalars, self.scalars, FLOATS, ["long", *self.scalars[-2:]]])
        data = [self._datum(self._type(leaning)) for _ in range(self.random.choice([2, 5, 9, 12, 18]))]
        result = self._datum(self._type(self.scalars, aggregates=0.6))
        fixed, extra = data, []
        if is_variadic:
            cut = self.random.randrange(len(data))
            fixed, extra = [*data[:cut], self._datum(_scalar("int"))], data[cut:]
        parameters = [f"{datum.type.name} a{at}" for at, datum in enumerate(fixed)] + ["..."] * is_variadic
        prototype = f"{result.type.name} ON(%s, {name})({', '.join(parameters)})"
        body = [self._show(f"{name}.a{at}", f"a{at}", datum) for at, datum in enumerate(fixed)]
        if is_variadic:
            body += self._walk_twice(name, f"a{len(fixed) - 1}", extra)
        call = f"ON(THERE, {name})({', '.join(datum.expression for datum in fixed + extra)})"
        self.declarations.append(prototype % "THERE" + ";")
        self._define(prototype % "HERE", [*body, f"return {result.expression};"])
        shown = self._show(f"{name}.result", "result", result)
        self._define(f"static void call_{name}(void)", [f"{result.type.name} result = {call};", shown])

    def _walk_twice(self, name, last, extra):
        """Once in place, and once through a copy of the list that is handed to the other half."""

        def walk(prefix):
            for at, datum in enumerate(extra):
                passed = PROMOTED.get(datum.type.name, datum.type.name)
                shown = self._show(f"{name}.{prefix}{at}", "next", datum)
                yield f"{{ {passed} next = va_arg(list, {passed}); {shown} }}"

        in_place = list(walk("extra"))
        self.declarations.append(f"void ON(THERE, walk_{name})(va_list list);")
        self._define(f"void ON(HERE, walk_{name})(va_list list)", list(walk("copied")))
        start = f"va_list list, copy; va_start(list, {last}); va_copy(copy, list);"
        return [start, *in_place, f"ON(THERE, walk_{name})(copy);", "va_end(copy); va_end(list);"]

    def _define(self, head, statements):
        self.definitions.append("\n    ".join([head + " {", *statements]) + "\n}")

    def _show(self, place, variable, datum):
        """Statements that print a datum. They must run in the order in which they are made."""
        statements = []
        for (path, scalar), numbers in zip(datum.type.leaves, datum.printed, strict=True):
            self.lines += [f"{place}{path} {number}" for number in numbers]
            if scalar in FLOATS:
                statements.append(f'see_float("{place}{path}", {variable}{path});')
            else:
                halves = ["", " >> 64"] if scalar == WIDE else [""]
                statements += [f'see_integer("{place}{path}", (long)({variable}{path}{h}));' for h in halves]
        return " ".join(statements)

    def _type(self, scalars, aggregates=0.35):
        if self.random.random() >= aggregates:
            return _scalar(self.random.choice(scalars))
        kind = self.random.choice(
            ["floats", "floats", "mixed", "mixed", "mixed", "nested", "packed", "union"]
        )
        if kind == "floats":
            return self._aggregate(
                "struct", [_scalar(self.random.choice(FLOATS))] * self.random.randint(1, 5)
            )
        fields = [
            _scalar(self.random.choice(self.scalars)) for _ in range(self.random.choice([1, 2, 2, 3, 6]))
        ]
        if kind == "nested":
            fields = [self._type(self.scalars, 0.7), fields[0]]
        if kind == "packed":
            fields = [field for field in fields if field.name != WIDE] + [_scalar("short")]
        keyword = {"packed": "struct __attribute__((packed))", "union": "union"}.get(kind, "struct")
        return self._aggregate(keyword, fields)

    def _aggregate(self, keyword, fields):
        name, members, leaves = f"T{len(self.declarations)}", [], []
        for at, field in enumerate(fields):
            length = self.random.choice([2, 3, 7]) if self.random.random() < 0.1 else 0
            members.append(f"{field.name} m{at}[{length}];" if length else f"{field.name} m{at};")
            paths = [f".m{at}[{index}]" for index in range(length)] or [f".m{at}"]
            if at == 0 or keyword != "union":
                leaves += [(path + inner, scalar) for path in paths for inner, scalar in field.leaves]
        self.declarations.append(f"typedef {keyword} {{ {' '.join(members)} }} {name};")
        return Type(name, leaves)

    def _datum(self, type_):
        values = [self._value(scalar) for _, scalar in type_.leaves]
        if type_.leaves[0][0]:
            fields = (f"{path} = {text}" for (path, _), (text, _) in zip(type_.leaves, values, strict=True))
            expression = f"({type_.name}){{{', '.join(fields)}}}"
        else:
            expression = values[0][0]
        return Datum(type_, expression, [numbers for _, numbers in values])

    def _value(self, scalar):
        """An expression of that type, and the numbers that it shows as."""
        if scalar in FLOATS:
            number = f"{self.random.randint(-40000, 40000) / 4:.2f}"
            return f"({scalar}){number}", [number]
        low, high = (self.random.randint(1 - 2**63, 2**63 - 1) for _ in range(2))
        word = f"hidden({low})" if self.random.random() < 0.5 else str(low)
        if scalar == WIDE:
            return f"(__int128)((unsigned __int128){high} << 64 | (unsigned long){word})", [low, high]
        if scalar == "_Bool":
            return f"(_Bool)({word} & 256)", [low >> 8 & 1]
        bits, is_signed = INTEGERS.get(scalar, (64, True))
        bias = is_signed << (bits - 1)
        return f"({scalar}){word}", [(low + bias) % 2**bits - bias]


def _scalar(name):
    return Type(name, [("", name)])
