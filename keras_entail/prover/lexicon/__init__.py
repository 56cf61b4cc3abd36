"""How two words relate: by WordNet, and by a user's own rows."""
