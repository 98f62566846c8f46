"""The compiled kernels behind `monitor.explain.shapley`, and the SIMD lanes that they are written in."""
