"""Profiles: readers, the call tree, its diff, and flame graphs."""
