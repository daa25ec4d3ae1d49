"""One search: its positions, its queues, and how it ranks moves."""
