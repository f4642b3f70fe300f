"""Turns a program's `main` into top-level code, whose variables are globals, as `ophid run` meets it."""

import ast
from types import FunctionType

from ophid.python.runtime.counters import script_copy
from ophid.python.runtime.policy import policy_for


def make_script(module, text, threshold=None):
    main = ast.parse(text.replace("nonlocal", "global")).body[-1]
    *body, last = [each for each in main.body if not isinstance(each, ast.Global)]
    body.append(ast.copy_location(ast.Assign([ast.Name("result", ast.Store())], last.value), last))
    code = compile(ast.fix_missing_locations(ast.Module(body, [])), "<generated>", "exec")
    script = FunctionType(
        code if threshold is None else script_copy(code, policy_for(threshold)), vars(module)
    )

    def run(*arguments):
        vars(module).update(zip([each.arg for each in main.args.args], arguments, strict=True))
        script()
        return vars(module).pop("result")

    module.main = run
