"""What `ophid run` was told, for each compilation of the JIT."""

from ophid.driver.options import Options

options: Options | None = None
