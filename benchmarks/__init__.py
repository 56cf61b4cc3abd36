"""The measurements of speed and accuracy behind docs/results.md."""
