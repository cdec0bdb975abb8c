"""Paths as any machine spells them, in one form with forward slashes."""

import posixpath


def joined(folder: str, path: str) -> str:
    """A normalised path, in which the top is "". A Windows path counts as absolute."""
    path = path.replace("\\", "/")
    result = posixpath.normpath(path if not folder or is_absolute(path) else f"{folder}/{path}")
    return "" if result == "." else result


def is_absolute(path: str) -> bool:
    return path.startswith("/") or path[1:3] == ":/"


def suffixes(path: str) -> list[str]:
    """The path, then what is left of it as each leading folder is dropped."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
