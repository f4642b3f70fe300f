"""The passes that take Python-level IR down to the core IR."""
