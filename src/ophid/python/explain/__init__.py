"""`ophid.explain`: what is noted while compiling, the words for it, and their layout."""
