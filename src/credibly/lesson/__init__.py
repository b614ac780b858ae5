"""Chapter 3 of *Bayesian Data Analysis* (Gelman et al., 3rd edition), worked from its data."""
