"""The part of the back end that every CPU shares. Private to ophid."""
