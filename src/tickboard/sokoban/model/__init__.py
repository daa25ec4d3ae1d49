"""Tilings, pieces, the push, paths and notation: what all the rest is made of."""
