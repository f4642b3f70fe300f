"""`ophid run` for Python: a script or a module as `python` would run it, with its own code marked."""

from __future__ import annotations

import builtins
import os
import runpy
import site
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType, TracebackType

from ophid.errors import Error, plain_error
from ophid.python.api import choose_policy, is_enabled, script_function
from ophid.python.runtime.policy import SCRIPTED
from ophid.python.runtime.turns import Turn, is_busy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, NoReturn

_OWN_FILES = (os.path.dirname(os.path.dirname(__file__)) + os.sep, "<frozen runpy>", runpy.__file__)
_IMPORTING = vars(sys.modules["_frozen_importlib"])


def run_script(path: str, source: bytes, arguments: list[str]) -> NoReturn:
    file = os.path.join(os.getcwd(), path)
    main = _begin([path, *arguments], os.path.dirname(os.path.realpath(path)))
    vars(main).update(__file__=file, __cached__=None, __loader__=SourceFileLoader("__main__", file))
    _finish(lambda: _run_main(compile(source, file, "exec", dont_inherit=True), main))


def run_module(name: str, arguments: list[str]) -> NoReturn:
    main = _begin(["-m", *arguments], os.getcwd())

    def run() -> object:
        # What `python -m` itself uses, so that packages are found, and refused, in the same way.
        find: Any = vars(runpy)["_get_module_details"]
        try:
            _, spec, code = find(name, Error)
        except Error as error:
            sys.exit(str(plain_error(str(error))))
        sys.argv[0] = spec.origin
        vars(main).update(__file__=spec.origin, __cached__=spec.cached, __loader__=spec.loader)
        vars(main).update(__package__=spec.parent, __spec__=spec)
        return _run_main(code, main)

    _finish(run)


def _begin(argv: list[str], folder: str) -> ModuleType:
    sys.argv = argv
    if is_enabled():
        is_exact = choose_policy(None, SCRIPTED).is_exact
        if is_exact:
            _load_compiler()
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _ProjectFinder(is_exact))
    if not sys.flags.safe_path:
        sys.path[0] = folder
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    if sys.version_info < (3, 14):
        vars(main)["__annotations__"] = {}
    return main


def _load_compiler() -> None:
    """Or else a library might get hot while it is half imported, and the compiler may need it."""
    with Turn(True):
        import ophid.python.runtime.installed
        import ophid.python.runtime.takeover  # noqa: F401


def _run_main(code: CodeType, main: ModuleType) -> object:
    program = script_function(code, vars(main))
    if is_enabled():
        from ophid.python.cpython.memory import forget_depth

        forget_depth()
    return program()


def _finish(program: Callable[[], object]) -> NoReturn:
    """Leave by an exception, so that Python joins threads, runs exit handlers and picks the status."""
    try:
        program()
    except SystemExit:
        raise
    except BaseException:
        sys.excepthook = _without_own_frames(sys.excepthook)
        raise
    raise SystemExit


def _without_own_frames(hook: Callable[..., object]) -> Callable[..., object]:
    def report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> object:
        first = traceback
        while first is not None and first.tb_frame.f_code is not _finish.__code__:
            first = first.tb_next
        while first is not None and first.tb_frame.f_code.co_filename.startswith(_OWN_FILES):
            first = first.tb_next
        sys.excepthook = hook
        return hook(kind, error.with_traceback(first), first)

    return report


class _ProjectFinder:
    """Marks the program's own modules, and libraries only if the user has chosen a threshold.

    Most of a library never runs. Its hot functions are compiled when marked code calls them.
    """

    def __init__(self, marks_libraries: bool) -> None:
        libraries = [os.path.dirname(os.__file__), site.getusersitepackages(), *site.getsitepackages()]
        self._elsewhere = (*[folder + os.sep for folder in libraries if not marks_libraries], *_OWN_FILES)
        self._own_path = sys.path[0 if sys.flags.safe_path else 1 :]

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if is_busy():  # The program may have a module with the name of one that the compiler needs.
            return PathFinder.find_spec(name, path or self._own_path, target)
        spec = PathFinder.find_spec(name, path, target)
        loader = None if spec is None else spec.loader
        if (
            spec is not None
            and type(loader) is SourceFileLoader
            and not loader.path.startswith(self._elsewhere)
        ):
            spec.loader = _MarkingLoader(name, loader.path)
        return spec


class _MarkingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        code = self.get_code(module.__name__)
        assert isinstance(code, CodeType)
        _IMPORTING["_call_with_frames_removed"](script_function(code, vars(module)))

    # Tracebacks and the `stacklevel` of warnings know the import system's frames by their file.
    exec_module.__code__ = exec_module.__code__.replace(
        co_filename=SourceFileLoader.exec_module.__code__.co_filename
    )
