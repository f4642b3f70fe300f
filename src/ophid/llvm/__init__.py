"""LLVM IR text, in and out. Private to ophid."""
