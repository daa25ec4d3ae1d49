# Builds the manual's site, which fails on a broken link or a public name without a docstring.
make docs
