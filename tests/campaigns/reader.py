"""Mutated `.ll` files, which the reader must accept as valid IR, or refuse with a located error."""

import random
import re
import traceback
from functools import cache

from support.tools import ROOT

from campaigns.reduction import shrink
from ophid.errors import Error
from ophid.ir.verifier import verify
from ophid.llvm.reader import read_module

BATCH = 500
ODD_TOKENS = ["0 ", "-1 ", "undef ", "{} ", "i128 ", "i1 ", "void ", "9" * 30, '"', "%", "i200 ", "x86_fp80 "]
ODD_TOKENS += [
    "<4 x i32> ",
    "<0 x i1> ",
    "[0 x i8] ",
    "ptr ",
    "label ",
    "zeroinitializer ",
    "1.0 ",
    "\0",
    "é",
]


@cache
def originals():
    """The tokens of each of the project's own files."""
    texts = [re.sub(r"(?m)^\s*;.*", "", path.read_text()) for path in sorted(ROOT.glob("tests/**/*.ll"))]
    return [re.findall(r"(?:[-%@!#\w.]+|\S)\s*", text) for text in texts]


def mutant(seed):
    rng = random.Random(seed)
    pieces = rng.choices(originals(), [len(each) for each in originals()])[0].copy()
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        at, choice = rng.randrange(len(pieces)), rng.random()
        if choice < 0.5:  # A token of the same sort gets past the syntax, to the checks behind it.
            pieces[at] = rng.choice([piece for piece in pieces if piece[:1] == pieces[at][:1]])
        elif choice < 0.65:
            pieces[at] = rng.choice(rng.choice([pieces, rng.choice(originals())]))
        elif choice < 0.8:
            pieces[at] = rng.choice(ODD_TOKENS)
        elif choice < 0.89:
            pieces[at] = ""
        elif choice < 0.9:
            del pieces[at + 1 :]
        else:
            pieces.insert(at, rng.choice(pieces))
    return "".join(pieces)


def complaint(text):
    try:
        try:
            module = read_module(text)
        except Error as error:
            return None if re.match(r"<string>:\d+:\d+: error: ", str(error)) else f"no location: {error}"
        for fn in module.functions():
            verify(fn)
    except Exception:
        return traceback.format_exc()
    return None


def check(seeds):
    return [complaint(mutant(seed)) for seed in seeds]


def reduce(seed):
    small = "".join(shrink(mutant(seed).splitlines(keepends=True), lambda rest: complaint("".join(rest))))
    return ".ll", small, complaint(small)
