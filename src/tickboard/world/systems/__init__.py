"""Systems, handlers and views: checked, compiled, ordered and run."""
