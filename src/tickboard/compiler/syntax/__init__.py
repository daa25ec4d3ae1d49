"""What each kind of statement and expression compiles to."""

from tickboard.compiler.syntax import calls, statements

__all__ = ["calls", "statements"]  # importing them tells the compiler of all the syntax
