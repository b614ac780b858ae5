"""The models of the race, and their data, with a file for each language."""
