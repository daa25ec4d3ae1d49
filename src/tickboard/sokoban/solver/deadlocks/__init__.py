"""Proofs that a position can no longer be solved."""
