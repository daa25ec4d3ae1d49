"""Values as the compiler knows them, and the LLVM text that works them out."""
