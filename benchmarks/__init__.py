"""Measurements of speed. They are not installed with the package."""
