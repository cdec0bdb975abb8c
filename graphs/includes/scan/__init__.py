"""A preprocessor that follows includes as g++ would, with no compiler and no file outside the upload."""
