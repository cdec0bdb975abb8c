"""What the Django apps share: middleware, API plumbing, logging and template filters."""
