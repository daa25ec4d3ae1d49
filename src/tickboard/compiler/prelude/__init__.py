"""Parts of Python's library, written in the Python that compiles."""
