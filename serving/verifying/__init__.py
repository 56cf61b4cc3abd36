"""Running and checking an export without the server."""
