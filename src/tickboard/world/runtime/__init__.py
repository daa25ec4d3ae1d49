"""What compiled rules stand on: chunks, directories and the drivers of loops.

It is Python in the dialect that `dialect` describes, and the rule compiler compiles it too.
"""
