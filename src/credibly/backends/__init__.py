"""Two ways to evaluate an expression: NumPy over a batch of points, and compiled loops."""
