"""The pipeline, its options, and what stands behind the public names. Private to ophid."""
