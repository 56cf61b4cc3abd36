"""The builder of each model's network, and the faster forms that only predict."""
