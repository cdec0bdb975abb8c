"""The structural difference between two modules."""
