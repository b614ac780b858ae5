"""Questions, summaries and checks of a fitted model, the same for every engine."""
