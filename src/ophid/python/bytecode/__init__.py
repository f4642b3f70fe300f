"""Five dialects of bytecode as one instruction set, and the shadow copy that gathers feedback."""
