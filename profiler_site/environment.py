"""The settings that an operator gives, read from the environment and checked. docs/settings.md explains each."""

import difflib
import os
import secrets
import tempfile
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

import platformdirs

from hearth import limits
from hearth.errors import HearthError

SECRETS = ("HEARTH_SECRET_KEY", "HEARTH_EMAIL_URL", "HEARTH_OIDC_CLIENT_SECRET", "HEARTH_METRICS_TOKEN")
SERVER_SETTINGS = (
    *SECRETS,
    "HEARTH_DATA",
    "HEARTH_PUBLIC_URL",
    "HEARTH_ALLOWED_HOSTS",
    "HEARTH_EMAIL_FROM",
    "HEARTH_OIDC_ISSUER",
    "HEARTH_OIDC_CLIENT_ID",
    "HEARTH_OIDC_NAME",
    "HEARTH_OIDC_DOMAINS",
    "HEARTH_ALLOW_PRIVATE_WEBHOOKS",
    "HEARTH_LOG_LEVEL",
    "HEARTH_LOG_FORMAT",
)
CLIENT_SETTINGS = (
    "HEARTH_URL",
    "HEARTH_TOKEN",
    "HEARTH_PROJECT",
    "HEARTH_TRACEBACK",
    "HEARTH_BUILD_FILE",
    "HEARTH_BASE_BRANCH",
    "HEARTH_COMMENT_TOKEN",
)
BACKENDS = ("DATABASE_URL", "REDIS_URL")
PREFIX = "HEARTH_"


def text(name: str, default: str = "") -> str:
    """A secret may come from the file that NAME_FILE names."""
    if path := os.environ.get(f"{name}_FILE"):
        try:
            return Path(path).read_text().strip()
        except OSError as error:
            raise HearthError(f"{name}_FILE names {path}, which cannot be read: {error.strerror}.") from error
    return os.environ.get(name) or default


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def choice(name: str, *choices: str) -> str:
    """The first choice is the default."""
    value = text(name, choices[0]).lower()
    if value not in choices:
        raise HearthError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
    return value


def switch(name: str) -> bool:
    return choice(name, "false", "true", "0", "1") in ("true", "1")


def url(name: str, *schemes: str) -> SplitResult | None:
    if not (value := text(name)):
        return None
    try:
        parts = urlsplit(value)
        if parts.scheme in schemes and parts.port != 0:
            return parts
    except ValueError:
        pass
    # The value is left out: it may hold a password.
    raise HearthError(f"{name} must be a URL that starts with {' or '.join(f'{scheme}://' for scheme in schemes)}.")


def data_folder() -> Path:
    folder = Path(text("HEARTH_DATA") or platformdirs.user_data_dir("hearth")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def kept_secret_key(folder: Path) -> str:
    path = folder / "secret_key"
    if not path.exists():
        # Linking a finished file means that two first starts agree on one whole key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            try:
                path.hardlink_to(draft.name)
            except FileExistsError:
                return path.read_text()
    return path.read_text()


def refuse_mistyped_settings() -> None:
    """A name far from all of ours is let through: Kubernetes, for one, sets HEARTH_SERVICE_HOST by itself."""
    limit_names = [limit.variable for limit in limits.all_limits() if limit.value]
    known = {*SERVER_SETTINGS, *CLIENT_SETTINGS, *limit_names, *(f"{name}_FILE" for name in SECRETS)}
    ours = {name.removeprefix(PREFIX): name for name in (*known, *BACKENDS)}
    # A slip in these two would start an empty embedded server. Only a near miss counts: others have such names too.
    unset = {name: name for name in BACKENDS if not text(name)}
    for name in sorted(os.environ.keys() - known - set(BACKENDS)):
        meanings, cutoff = (ours, 0.7) if name.startswith(PREFIX) else (unset, 0.93)
        if similar := difflib.get_close_matches(name.removeprefix(PREFIX), meanings, n=1, cutoff=cutoff):
            raise HearthError(f"{name} is not a setting. Did you mean {meanings[similar[0]]}?")
