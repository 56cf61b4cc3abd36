"""The `attention` model: as it is trained, and packed."""
