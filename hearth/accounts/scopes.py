"""What a token may be allowed. The command line lists these before it starts Django."""

SCOPES = ("upload", "read", "share")
