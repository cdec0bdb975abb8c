"""Running the server for years: backups, retention, metrics and the page of jobs."""
