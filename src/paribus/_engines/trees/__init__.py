"""The engines for tree models: `engine` with compiled kernels, and `uncompiled` for small jobs."""
