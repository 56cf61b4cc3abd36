"""The `transformer` model: as it is trained, and packed."""
