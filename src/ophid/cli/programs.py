"""Running an outside program: clang, as the front end for C, or the system's cc, to link."""

import os
import subprocess

from ophid.errors import plain_error


def output_of(command: list[str], variables: dict[str, str] | None = None) -> bytes:
    """The program's standard output. Its warnings and errors go straight to ours."""
    environment = os.environ | (variables or {})
    try:
        # Descriptors stay open for arguments such as /dev/fd/63, which shells make of <(...).
        done = subprocess.run(command, stdout=subprocess.PIPE, close_fds=False, env=environment)
    except OSError as error:
        raise plain_error(f"cannot run '{command[0]}': {error.strerror}") from None
    if done.returncode != 0:
        raise plain_error(f"{command[0]} failed with status {done.returncode}")
    return done.stdout
