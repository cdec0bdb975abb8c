"""Dependency graphs: the model, queries, layout and drawing that `hlo` and `includes` share."""
