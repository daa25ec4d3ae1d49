"""The rules of the beach, as kernels over `state.Beach`."""
