"""Searching for settings with keras-tuner."""
