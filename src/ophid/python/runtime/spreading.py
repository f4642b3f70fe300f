"""Marks the libraries that a slow function names. Its time goes somewhere, and its own passes are too few
for a shadow to find out where."""

import sys
from types import CodeType, FunctionType, ModuleType

from ophid.python import api
from ophid.python.members import functions_in
from ophid.python.runtime.policy import Policy

_marked: set[str] = set()


def spread(code: CodeType, globals_: dict[str, object], policy: Policy) -> None:
    named = [globals_.get(name) for name in code.co_names]
    modules = [vars(each) for each in named if type(each) is ModuleType]
    for each in named + [module.get(name) for module in modules for name in code.co_names]:
        name = _home_of(each)
        module = sys.modules.get(name)
        if type(module) is not ModuleType or vars(module) is globals_ or name in _marked:
            continue
        _marked.add(name)
        if name.partition(".")[0] != "ophid" and not api.has_reader(name, *vars(module)):
            for function in functions_in(module):
                api.mark(function, policy)


def _home_of(value: object) -> str:
    """The name of the module that defines it, or its class. This runs none of the program's code."""
    if issubclass(type(value), FunctionType):
        name = value.__module__
    else:
        class_ = value if issubclass(type(value), type) else type(value)
        name = vars(type)["__dict__"].__get__(class_).get("__module__")
    return name if type(name) is str else ""
