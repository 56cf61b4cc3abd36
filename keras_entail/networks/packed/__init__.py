"""What the forms that only predict share: no padding, and fewer bits."""
