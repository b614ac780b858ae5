"""Bayesian analysis of small data."""
