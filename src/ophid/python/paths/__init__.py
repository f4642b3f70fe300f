"""Fast paths: what an operation becomes for particular kinds of operands."""
