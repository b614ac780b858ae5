"""Five models that show whether tuning carries over. Race them; do not tune on them."""
