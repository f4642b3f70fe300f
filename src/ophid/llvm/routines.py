"""Functions that the reader adds to a module, for instructions whose meaning needs a loop.

Each is written in LLVM IR and read like any other, so the reader itself never has to add a block.
"""

from ophid.ir.function import Function
from ophid.ir.module import Module
from ophid.llvm.layout import DataLayout
from ophid.llvm.outline import Outline
from ophid.llvm.symbols import Symbols
from ophid.llvm.tokens import Source, Tokens
from ophid.llvm.unit import Unit

# One bit of the quotient on each trip. It takes the place of the bit that leaves the dividend.
_DIVIDE = """
define internal { TYPE, TYPE } @NAME(TYPE %dividend, TYPE %divisor) noinline willreturn memory(none) {
entry:
  br label %loop
loop:
  %left = phi i32 [ BITS, %entry ], [ %fewer, %loop ]
  %low = phi TYPE [ %dividend, %entry ], [ %quotient, %loop ]
  %high = phi TYPE [ 0, %entry ], [ %remainder, %loop ]
  %carries = icmp slt TYPE %high, 0
  %partial = call TYPE @llvm.fshl(TYPE %high, TYPE %low, TYPE 1)
  %reaches = icmp uge TYPE %partial, %divisor
  %fits = or i1 %carries, %reaches
  %less = sub TYPE %partial, %divisor
  %remainder = select i1 %fits, TYPE %less, TYPE %partial
  %shifted = shl TYPE %low, 1
  %bit = zext i1 %fits to TYPE
  %quotient = or TYPE %shifted, %bit
  %fewer = sub i32 %left, 1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %exit, label %loop
exit:
  %first = insertvalue { TYPE, TYPE } undef, TYPE %quotient, 0
  %both = insertvalue { TYPE, TYPE } %first, TYPE %remainder, 1
  ret { TYPE, TYPE } %both
}
"""


def division(module: Module, bits: int) -> Function:
    """The unsigned quotient and remainder, at a width that libgcc lacks."""
    text = _DIVIDE.replace("TYPE", f"i{bits}").replace("BITS", str(bits))
    return define(module, f"divide.i{bits}", text)


def define(module: Module, stem: str, text: str) -> Function:
    """Read the one function of `text`, which calls itself `NAME`, unless the module has it already."""
    fn = module.routines.get(stem)
    if fn is None:
        name = module.unused_name(stem)
        tokens = Tokens(Source(text.replace("NAME", name), stem))
        outline = Outline(tokens)
        Symbols(Unit(module, tokens, outline, DataLayout())).read(outline.symbols)
        symbol = module.symbols[name]
        assert isinstance(symbol, Function)
        fn = module.routines[stem] = symbol
        fn.loc = 0  # Its lines are not those of the module's file.
        for block in fn.blocks:
            for value in fn.params + block.phis + block.instructions():
                value.loc = 0
    return fn
