"""One set of settings for the embedded and the production set-up, fed by the environment."""

from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import dj_database_url
import django_stubs_ext
from csp.constants import NONE, SELF

from hearth import limits
from hearth.errors import HearthError
from profiler_site import environment as env
from profiler_site import kinds

django_stubs_ext.monkeypatch()
env.refuse_mistyped_settings()

PACKAGE = Path(__file__).parent
VERSION = version("hearth-profiler")
KINDS = {kind.name: kind for kind in kinds.KINDS}
DATA_FOLDER = env.data_folder()
DEBUG = False
SECRET_KEY = env.text("HEARTH_SECRET_KEY") or env.kept_secret_key(DATA_FOLDER)
METRICS_TOKEN = env.text("HEARTH_METRICS_TOKEN")
ALLOW_PRIVATE_WEBHOOKS = env.switch("HEARTH_ALLOW_PRIVATE_WEBHOOKS")
ROOT_URLCONF = "profiler_site.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
USE_I18N = False
TIME_ZONE = "UTC"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "hearth.accounts",
    "hearth.jobs",
    "hearth.runs",
    "hearth.history",
    "hearth.sharing",
    "hearth.operations",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "csp",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
]
MIDDLEWARE = [
    "hearth.web.middleware.log_requests",
    "hearth.operations.tallies.count_requests",
    "hearth.web.middleware.refuse_redirected_writes",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "hearth.web.middleware.refuse_null_characters",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "hearth.web.middleware.ExplainErrors",
]

# Templates and static files. A wheel holds the templates inside this package; a checkout has them at its top.
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates", PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.static",
                "hearth.web.filters",
                "hearth.runs.filters",
                "hearth.history.filters",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE.parent / package / "static" for package in ("hearth", "flames", "graphs")]
WHITENOISE_USE_FINDERS = True

# Addresses and TLS
_public = env.url("HEARTH_PUBLIC_URL", "https", "http")
if _public and (not _public.hostname or _public.path.strip("/")):
    raise HearthError("HEARTH_PUBLIC_URL must name a host and no path, as in https://hearth.example.com.")
PUBLIC_URL = f"{_public.scheme}://{_public.netloc}" if _public else ""
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.words("HEARTH_ALLOWED_HOSTS")]
if _public:
    ALLOWED_HOSTS.append(_public.netloc.removesuffix(f":{_public.port}"))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]
    ALLAUTH_TRUSTED_PROXY_COUNT = 1
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:", "blob:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

# The database. docs/architecture.md gives the reasons for these options.
DATABASES: dict[str, Any]
if env.url("DATABASE_URL", "postgres", "postgresql"):
    DATABASES = {"default": dj_database_url.parse(env.text("DATABASE_URL"), engine="profiler_site.postgresql")}
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 5,
        "keepalives_idle": 15,
        "tcp_user_timeout": 30_000,
        "server_side_binding": True,
        "pool": {"min_size": 1, "max_size": 16, "timeout": 20, "reconnect_timeout": 5},
        **DATABASES["default"].get("OPTIONS", {}),
    }
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_FOLDER / "hearth.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                "init_command": "PRAGMA synchronous=FULL; PRAGMA journal_size_limit=67108864",
            },
        }
    }
# Login throttling counts here, so every web process must see the same cache.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

# Uploads
# Only the upload endpoint spools to disk, so a stranger cannot fill it through the sign-in form.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]
DATA_UPLOAD_MAX_NUMBER_FILES = limits.FILES_PER_UPLOAD.value
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000

# Jobs
WAKE_WORKER = "profiler_site.celery.wake_worker"
WARM_MODULE = "profiler_site.warm"
REDIS_URL = env.text("REDIS_URL") if env.url("REDIS_URL", "redis", "rediss") else ""

# Signing in
AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"} for name in ("MinimumLength", "CommonPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "hearth.accounts.adapters.ClosedAccountAdapter"
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_SESSION_REMEMBER = True
# A whole office can share one address, so it is the guessed account that locks.
ACCOUNT_RATE_LIMITS = {"login": "300/m/ip", "login_failed": "100/m/ip,5/5m/key"}
SOCIALACCOUNT_ADAPTER = "hearth.accounts.adapters.InvitedSocialAdapter"
SOCIALACCOUNT_EMAIL_AUTHENTICATION = SOCIALACCOUNT_EMAIL_AUTHENTICATION_AUTO_CONNECT = True
OIDC_DOMAINS = [domain.lower() for domain in env.words("HEARTH_OIDC_DOMAINS")]
if env.url("HEARTH_OIDC_ISSUER", "https", "http"):
    if not env.text("HEARTH_OIDC_CLIENT_ID"):
        raise HearthError("HEARTH_OIDC_ISSUER needs HEARTH_OIDC_CLIENT_ID as well.")
    _provider = {
        "provider_id": "sso",
        "name": env.text("HEARTH_OIDC_NAME", "single sign-on"),
        "client_id": env.text("HEARTH_OIDC_CLIENT_ID"),
        "secret": env.text("HEARTH_OIDC_CLIENT_SECRET"),
        "settings": {"server_url": env.text("HEARTH_OIDC_ISSUER").rstrip("/"), "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider]}}

_mail = env.url("HEARTH_EMAIL_URL", "smtp", "smtp+tls", "smtps")
SENDS_MAIL = _mail is not None
if _mail:
    if not _public:
        raise HearthError("HEARTH_EMAIL_URL needs HEARTH_PUBLIC_URL as well, for the links in its mail.")
    EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.scheme == "smtp+tls", _mail.scheme == "smtps"
    EMAIL_HOST, EMAIL_PORT = _mail.hostname, _mail.port or {"smtp": 25, "smtp+tls": 587, "smtps": 465}[_mail.scheme]
    EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(_mail.username or ""), unquote(_mail.password or "")
    EMAIL_TIMEOUT = 20
    DEFAULT_FROM_EMAIL = env.text("HEARTH_EMAIL_FROM", f"hearth@{_public.hostname}")

# The API
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "hearth.accounts.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["hearth.accounts.authentication.HasCredentials"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": [
        "hearth.web.api.BoundedJSONParser",
        "rest_framework.parsers.FormParser",
    ],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "hearth.web.api.FirstRendererByDefault",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "hearth.web.problems.api_problem",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Hearth",
    "VERSION": VERSION,
    "SERVE_PERMISSIONS": ["hearth.accounts.authentication.HasCredentials"],
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {"StatusEnum": "hearth.runs.models.Status"},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "hearth": {
            "()": "hearth.web.logs.Formatter",
            "as_json": env.choice("HEARTH_LOG_FORMAT", "json", "text") == "json",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "hearth"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "hearth": {"level": env.choice("HEARTH_LOG_LEVEL", "info", "debug", "warning", "error").upper()},
    },
}
