"""What surrounds compiled code: the way in, the ways out, and the decision to compile."""
