"""The intermediate representation: one SSA graph from the reader to the encoder. Private to ophid."""
