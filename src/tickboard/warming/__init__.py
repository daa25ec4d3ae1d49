"""Compiling ahead, by running a little of everything in processes of its own."""
