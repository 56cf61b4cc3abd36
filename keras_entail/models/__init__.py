"""The registry, the network builders and the layers that take strings."""
