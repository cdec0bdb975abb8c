"""People, projects, tokens, and who may do what."""
