"""A module per format. Each gives a Module whose structure is valid, and `reading` adds the rest."""
