"""The solver, and the compiled reasoning that analysis and deadlock warnings share with it."""
