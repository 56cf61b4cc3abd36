"""The `keras-entail` command, and what all commands share."""
