"""Bytecode and feedback to IR."""
