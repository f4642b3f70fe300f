"""Takes a module through the back end."""

from functools import partial

from ophid.driver.options import Options
from ophid.ir.module import Module
from ophid.link.image import Image
from ophid.machine.assembler import Output
from ophid.machine.backend import Backend
from ophid.machine.copies import declare_library
from ophid.machine.data import emit_data
from ophid.machine.target import Target


def generate(module: Module, target: Target, options: Options, in_memory: bool) -> Image:
    """The bodies of the functions are used up."""
    image = Image(module.name, target.architecture)
    output = Output(image, in_memory)
    declare_library(module)
    emit_data(module, image)
    for fn in module.functions():
        if not fn.is_emitted:
            continue
        fn.tally = options.tally
        backend = options.run("prepare", partial(Backend, module, target=target, output=output), fn)
        options.run("lower", Backend.lower, backend)
        options.run("select", Backend.select, backend)
        options.run("allocate", Backend.allocate, backend)
        if options.verify:
            from ophid.machine.allocation.checker import check_allocation

            check_allocation(fn, target.registers, backend.selector.frame)
        options.run("encode", Backend.encode, backend)
    return image
