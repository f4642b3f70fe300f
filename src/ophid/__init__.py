"""An optimising SSA compiler and JIT, written in Python."""
