"""The rule compiler: it checks Python functions and turns them into LLVM code."""
