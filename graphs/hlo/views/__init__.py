"""The pictures of an HLO module, and of the difference between two."""
