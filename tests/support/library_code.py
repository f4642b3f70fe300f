"""The standard library as a supply of real bytecode."""

import importlib.util
import sys
import types

from ophid.python.bytecode.decoder import decode
from ophid.python.bytecode.profile import Profile


def compile_module(name):
    return importlib.util.find_spec(name).loader.get_code(name)


def code_objects(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from code_objects(constant)


def with_shadows(code, profiles):
    """The same code, in which all that can have a shadow is one. Their profiles are added to the list."""
    constants = [with_shadows(c, profiles) if isinstance(c, types.CodeType) else c for c in code.co_consts]
    code = code.replace(co_consts=tuple(constants))
    if decode(code).can_suspend:
        return code
    profiles.append(Profile(code))
    return profiles[-1].shadow.code


def run_as_module(code, name, monkeypatch):
    """A private copy of a module."""
    module = importlib.util.module_from_spec(importlib.util.find_spec(name))
    module.__name__ = f"copy_of_{name}"
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(code, vars(module))
    return module


def shadowed(function):
    """A twin that runs the function's shadow, and its profile."""
    profile = Profile(function.__code__)
    code, defaults = profile.shadow.code, function.__defaults__
    return types.FunctionType(code, function.__globals__, None, defaults, function.__closure__), profile
