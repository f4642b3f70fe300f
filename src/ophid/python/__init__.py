"""The JIT: Python functions to native code, through the same IR, optimiser and back end. Private to ophid."""
