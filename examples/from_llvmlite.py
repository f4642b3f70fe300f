"""Moving an llvmlite program over: keep `llvmlite.ir`, and replace all of `llvmlite.binding` with one call.

pip install llvmlite
python examples/from_llvmlite.py
"""

from array import array

from llvmlite import ir

import ophid


def build_dot_product():
    """This part is the same as it was."""
    double, count = ir.DoubleType(), ir.IntType(64)
    module = ir.Module("example")
    signature = ir.FunctionType(double, [double.as_pointer(), double.as_pointer(), count])
    function = ir.Function(module, signature, "dot")
    left, right, length = function.args
    entry, test, body, done = (
        function.append_basic_block(name) for name in ("entry", "test", "body", "done")
    )

    b = ir.IRBuilder(entry)
    total, index = b.alloca(double), b.alloca(count)
    b.store(double(0), total)
    b.store(count(0), index)
    b.branch(test)

    b.position_at_end(test)
    i = b.load(index)
    b.cbranch(b.icmp_signed("<", i, length), body, done)

    b.position_at_end(body)
    product = b.fmul(b.load(b.gep(left, [i])), b.load(b.gep(right, [i])))
    b.store(b.fadd(b.load(total), product), total)
    b.store(b.add(i, count(1)), index)
    b.branch(test)

    b.position_at_end(done)
    b.ret(b.load(total))
    return module


# With llvmlite.binding, this took a target machine, a pass manager, an execution engine, and a ctypes
# prototype for each function. ophid reads the types from the IR, and takes any buffer as a pointer.
library = ophid.compile(str(build_dot_product()))
print(library.dot(array("d", [1, 2, 3]), array("d", [4, 5, 6]), 3))
