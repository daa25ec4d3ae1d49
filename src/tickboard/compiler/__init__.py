"""Users' Python, checked and compiled to machine code through LLVM.

Each folder is a stage, and stands only on those before it: `reading`, `types`, `emitting`,
`checking`, `library`, `syntax`; then `loading`. A caller says what it adds in `seam`.
"""
