"""Links that open one fixed thing with no login."""
