"""Make the virtual environment that runs this script use the checkout: an editable install without pip."""

import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"

if __name__ == "__main__":
    if sys.prefix == sys.base_prefix:
        sys.exit("use_checkout.py: run this with the Python of a virtual environment")
    Path(sysconfig.get_path("purelib"), "ophid.pth").write_text(f"{SOURCE}\n")
    script = Path(sysconfig.get_path("scripts"), "ophid")
    script.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m ophid "$@"\n')
    script.chmod(0o755)
    shutil.copy(Path(__file__).with_name("ophid-cc"), script.parent)
