"""From LLVM text to machine code that can be called."""
