"""Running a Python program in a process of its own."""

import os
import sys

from support import tools


def run_script(folder, source, *command, **environment):
    """What it prints. `command` goes between `python` and the script."""
    (folder / "script.py").write_text(source)
    return tools.run(sys.executable, *command, "script.py", cwd=folder, env=os.environ | environment).stdout
