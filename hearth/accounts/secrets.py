"""Random secrets that are shown once and stored as a digest, and the public ids and keys of rows."""

import hashlib
import json
import secrets


def new_secret(prefix: str) -> str:
    """The prefix tells people, secret scanners and the log's filter what kind it is."""
    return f"{prefix}_{secrets.token_hex(20)}"


def digest_of(secret: str) -> str:
    """Not keyed by SECRET_KEY, so that tokens and links survive a new key and a restore elsewhere."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def digest_of_json(value: object) -> str:
    return digest_of(json.dumps(value, sort_keys=True))


def new_public_id() -> str:
    return secrets.token_hex(8)
