"""Ready-made analyses, and the result that they all return."""
