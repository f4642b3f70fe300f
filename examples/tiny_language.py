"""A compiler for a small language of 64-bit integers, built on `ophid.Builder`.

    python examples/tiny_language.py [PROGRAM_FILE]

Arithmetic that overflows, and division by zero, stop the program with a message.
"""

import operator
import re
import sys
from pathlib import Path

import ophid

SAMPLE = """
fn collatz_steps(n) {
    steps = 0;
    while n != 1 {
        if n % 2 == 0 { n = n / 2; } else { n = 3 * n + 1; }
        steps = steps + 1;
    }
    return steps;
}

fn factorial(n) {
    if n < 2 { return 1; }
    return n * factorial(n - 1);
}

fn main() {
    best = 1;
    n = 0;
    while 1 {
        n = n + 1;
        if n == 10000 { break; }
        if collatz_steps(n) <= collatz_steps(best) { continue; }
        best = n;
    }
    print best;
    print factorial(20);
}
"""

COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
COMPARISONS |= {">": operator.gt, ">=": operator.ge}
PRECEDENCE = [list(COMPARISONS), ["+", "-"], ["*", "/", "%"]]


class Compiler:
    """One pass, so a function comes before its callers. A variable ends with its block."""

    def __init__(self, source):
        self.tokens = ["end of file", *reversed(re.findall(r"\w+|[=!<>]=|\S", source))]
        self.b = ophid.Builder()
        self.printf = self.b.function("printf", ["ptr"], "i32", variadic=True)
        self.exit = self.b.function("exit", ["i32"])
        self.functions = {}
        self.variables = {}

    def take(self, wanted=r"[^\W\d]\w*"):
        if not re.fullmatch(wanted, self.tokens[-1]):
            raise SyntaxError(f"unexpected {self.tokens[-1]}")
        return self.tokens.pop()

    def accept(self, *choices):
        return self.tokens.pop() if self.tokens[-1] in choices else None

    def in_parentheses(self, item):
        self.take(r"\(")
        items = []
        while not self.accept(")"):
            if items:
                self.take(",")
            items.append(item())
        return items

    def program(self):
        while not self.accept("end of file"):
            self.take("fn")
            name, params = self.take(), self.in_parentheses(self.take)
            self.functions[name] = self.b.function(f"tiny.{name}", ["i64"] * len(params), "i64")
            with self.b.define(self.functions[name]) as variables:
                self.variables = dict(zip(params, variables, strict=True))
                self.block()
                self.b.return_(0)
        look_up(self.functions, "main")
        return self.b.finish()

    def block(self):
        outer = dict(self.variables)
        self.take("{")
        while not self.accept("}"):
            self.statement()
        self.variables = outer

    def statement(self):
        b, word = self.b, self.take()
        if word == "if":
            with b.if_(self.expression() != 0):
                self.block()
            if self.accept("else"):
                with b.else_():
                    self.block()
        elif word == "while":
            with b.loop():
                with b.if_(self.expression() == 0):
                    b.break_()
                self.block()
        else:
            self.simple_statement(word)
            self.take(";")

    def simple_statement(self, word):
        if word == "break":
            self.b.break_()
        elif word == "continue":
            self.b.continue_()
        elif word == "return":
            self.b.return_(self.expression())
        elif word == "print":
            self.printf("%ld\n", self.expression())
        else:
            self.take("=")
            value = self.expression()
            if word not in self.variables:
                self.variables[word] = self.b.variable("i64")
            self.variables[word].set(value)

    def expression(self, level=0):
        if level == len(PRECEDENCE):
            return self.atom()
        value = self.expression(level + 1)
        while sign := self.accept(*PRECEDENCE[level]):
            value = self.binary(value, sign, self.expression(level + 1))
        return value

    def atom(self):
        if self.accept("-"):
            return self.binary(0, "-", self.atom())
        if self.accept("("):
            value = self.expression()
            self.take(r"\)")
            return value
        if self.tokens[-1].isdecimal():
            return self.b.const("i64", int(self.tokens.pop()))
        name = self.take()
        if self.tokens[-1] == "(":
            return look_up(self.functions, name)(*self.in_parentheses(self.expression))
        return look_up(self.variables, name)

    def binary(self, left, sign, right):
        if sign in COMPARISONS:
            return COMPARISONS[sign](left, right).to("i64")
        if sign in "/%":
            self.fail_if(right == 0, "division by zero")
            self.fail_if((left == -(2**63)) & (right == -1), "overflow")
            return left / right if sign == "/" else left % right
        result, overflowed = self.b.checked(left, sign, right)
        self.fail_if(overflowed, "overflow")
        return result

    def fail_if(self, condition, message):
        with self.b.if_(condition):
            self.printf("error: %s\n", message)
            self.exit(1)


def look_up(table, name):
    if name not in table:
        raise SyntaxError(f"{name} is not defined")
    return table[name]


if __name__ == "__main__":
    try:
        source = Path(sys.argv[1]).read_text(encoding="utf-8-sig") if sys.argv[1:] else SAMPLE
        ophid.compile(Compiler(source).program())["tiny.main"]()
    except (OSError, UnicodeError, SyntaxError, TypeError, ophid.Error) as error:
        sys.exit(str(error))
