"""The rules, as kernels over tables. Nothing here names a card: see docs/cards-rules.md."""
