"""What every model shares: the registry, settings, blocks, preprocessor and saved models."""
