"""What a CI job knows about its build, and where its report goes."""
