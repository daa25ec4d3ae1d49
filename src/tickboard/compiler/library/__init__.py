"""What the functions of Python's library and of NumPy compile to."""
