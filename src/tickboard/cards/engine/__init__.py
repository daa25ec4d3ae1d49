"""The rules, as kernels over tables. Nothing here names a card.

See docs/reference/cards-rules.md.
"""
