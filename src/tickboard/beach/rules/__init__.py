"""A board's bytes, and the kernels over them: the rules, observations and bots."""
