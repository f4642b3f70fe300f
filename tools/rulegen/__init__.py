"""Turns the opcode table and the rules files into plain typed Python. See docs/rules.md."""
