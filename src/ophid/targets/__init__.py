"""The facts and rules of each CPU, imported on first use. Private to ophid."""

from __future__ import annotations

import os

from ophid.errors import plain_error

TYPE_CHECKING = False  # `ophid.jit` imports this, and would take twice as long with `typing`.
if TYPE_CHECKING:
    from typing import Final

    from ophid.machine.target import Target

_NAMES: Final = {"x86_64": "x86_64", "amd64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}


def host_name() -> str:
    return name_in(os.uname().machine)


def has_host_target() -> bool:
    return host_name() in _NAMES.values()


def name_in(triple: str) -> str:
    """The CPU that a target triple names; empty if it names none."""
    cpu = triple.partition("-")[0]
    return "" if cpu == "unknown" else _NAMES.get(cpu, cpu)


def find_target(triple: str) -> Target:
    name = name_in(triple)
    if name == "x86_64":
        from ophid.targets.x86_64.target import TARGET as X86_64

        return X86_64
    if name == "aarch64":
        from ophid.targets.aarch64.target import TARGET as AARCH64

        return AARCH64
    raise plain_error(
        f"unsupported target '{triple}': ophid emits code for x86_64-linux-gnu and aarch64-linux-gnu"
    )
