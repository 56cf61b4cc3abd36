"""`keras-entail serve`: every job over HTTP, and a page to try them."""
