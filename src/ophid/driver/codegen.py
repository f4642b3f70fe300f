"""Takes a module through the back end."""

from functools import partial

from ophid.driver.options import Options
from ophid.driver.pipeline import Pass, run_pass
from ophid.ir.module import NO_UNWIND_TABLES, Module
from ophid.link.image import Image
from ophid.machine.assembler import Output
from ophid.machine.backend import STEPS, Backend
from ophid.machine.copies import declare_library
from ophid.machine.data import emit_aliases, emit_data
from ophid.machine.target import Target
from ophid.machine.unwind import UnwindTable
from ophid.opt.vectorize.loops import vectorize_loops


def generate(module: Module, target: Target, options: Options, in_memory: bool) -> Image:
    """The bodies of the functions are used up."""
    image = Image(module.name, target.architecture)
    output = Output(image, in_memory)
    optimizes = options.level > 0
    declare_library(module)
    emit_data(module, image, target.relative32)
    for fn in module.functions():
        if not fn.is_emitted:
            continue
        if output.unwind_table is None and not module.flags & NO_UNWIND_TABLES:
            output.unwind_table = UnwindTable(image, target.unwinding, target.relative32)
        fn.tally = options.tally
        if optimizes:
            run_pass(Pass("vectorize", partial(vectorize_loops, target.vector_unit())), fn, options)
        prepare = partial(Backend, module, fn, target, output, optimizes)
        backend = options.run("prepare", prepare, options.verify)
        for name, step, is_required in STEPS:
            if is_required or (optimizes and name not in options.disable):
                options.run(name, step, backend)
    emit_aliases(module, image)
    return image
