"""Runs and their artifacts: uploading, storing, reading and showing them."""
