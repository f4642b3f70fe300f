"""What `ophid run` was told, for each compilation of the JIT."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ophid.driver.options import Options
    from ophid.python.runtime.tiers import Tier

options: Options | None = None
hot_tiers: list[Tier] | None = None  # For `--explain`: each that is compiled, or found not worth it.
