"""Kernels in the sandbox: running notebooks, and a Python session."""
