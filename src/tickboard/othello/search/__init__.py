"""The solver and the engine."""
