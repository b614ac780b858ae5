"""The engines that solve a model, and the rule that chooses among them."""
