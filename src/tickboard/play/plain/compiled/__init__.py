"""Plain games with `compiled=True`: their rules as machine code, over one flat buffer."""
