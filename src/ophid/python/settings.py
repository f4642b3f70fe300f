"""What `ophid run` was told, for each compilation of the JIT."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ophid.driver.options import Options

options: Options | None = None
