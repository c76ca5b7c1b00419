"""Settings, fed by the environment. docs/deployment.md lists the variables."""

import os
import re
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured

from topicsite.home import data_folder, secret_key

env = environ.Env()
PACKAGE = Path(__file__).resolve().parent
HOME = data_folder()


def _switch(name: str) -> bool:
    value = env.str(name, "").lower()
    if value not in ("", "0", "1", "false", "true"):
        raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}.")
    return value in ("1", "true")


def _numbers(name: str, default: str, count: int, least: float) -> list[float]:
    if not (value := env.str(name, "") or default):
        return []
    with suppress(ValueError):
        numbers = [float(part) for part in value.split(",")]
        if len(numbers) == count and all(least <= each < 1e9 for each in numbers):
            return numbers
    wanted = "a number" if count == 1 else f"{count} numbers with a comma between, each"
    raise ImproperlyConfigured(f"{name} must be {wanted} of at least {least}, not {value!r}.")


DEBUG = _switch("TOPICSITE_DEBUG")
SECRET_KEY = env.str("TOPICSITE_SECRET_KEY", "") or secret_key(HOME)
FETCH_LINKS = _switch("TOPICSITE_FETCH_LINKS")

LLM_URL = env.str("TOPICSITE_LLM_URL", "").strip().rstrip("/")
LLM_KEY = os.environ.get("TOPICSITE_LLM_KEY", "").strip()  # `env` would log it, and expand a leading $
LLM_MODELS = [name.strip() for name in env.list("TOPICSITE_LLM_MODEL", default=[]) if name.strip()]
LLM_PRICES = _numbers("TOPICSITE_LLM_PRICES", "", 2, 0)
LLM_CURRENCY = env.str("TOPICSITE_LLM_CURRENCY", "USD")[:20]
LLM_AT_ONCE = int(_numbers("TOPICSITE_LLM_AT_ONCE", "4", 1, 1)[0])
LLM_PER_MINUTE = _numbers("TOPICSITE_LLM_PER_MINUTE", "0", 1, 0)[0]
LLM_TIMEOUT = _numbers("TOPICSITE_LLM_TIMEOUT", "120", 1, 0.01)[0]
# The address is shown to users. Neither message repeats the value, which may hold a secret.
if LLM_URL and not (re.fullmatch(r"https?://[^\s@?#/]+[^\s@?#]*", LLM_URL) and LLM_MODELS):
    raise ImproperlyConfigured(
        "TOPICSITE_LLM_URL must look like http://localhost:11434/v1, with no password or query, and "
        "TOPICSITE_LLM_MODEL must name a model. A key goes in TOPICSITE_LLM_KEY."
    )
if not re.fullmatch("[!-~]*", LLM_KEY):
    raise ImproperlyConfigured("TOPICSITE_LLM_KEY has a space, or a character that is not ASCII.")

PUBLIC_URL = env.str("TOPICSITE_PUBLIC_URL", "").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    _address = urlsplit(PUBLIC_URL)
    if _address.scheme not in ("http", "https") or not _address.hostname or _address.path:
        raise ImproperlyConfigured(
            f"TOPICSITE_PUBLIC_URL must look like https://topics.example.org, not {PUBLIC_URL!r}."
        )
    ALLOWED_HOSTS.append(f"[{_address.hostname}]" if ":" in _address.hostname else _address.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
USES_TLS = PUBLIC_URL.startswith("https:")
TRUSTED_PROXY = env.str("TOPICSITE_TRUSTED_PROXY", "127.0.0.1" if USES_TLS else "")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = USES_TLS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if USES_TLS else 0
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
# HSTS for subdomains and preloading bind hosts other than this site, so they are the proxy's to set.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
SESSION_COOKIE_NAME = "topicsite_session"
CSRF_COOKIE_NAME = "topicsite_csrf"
CSRF_FAILURE_VIEW = "topicsite.views.stale_form"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "topicsite.projects",
    "topicsite.jobs",
    "topicsite.operations",
    "topicsite.repeats",
    "annotation.datasets",
    "annotation.gold",
    "annotation.labelling",
    "annotation.judging",
    "analysis.runs",
    "analysis.dashboards",
    "analysis.stories",
    "analysis.supervised",
    "analysis.findings",
    "analysis.teaching",
    "analysis.prompting",
    "analysis.privacy",
    "analysis.bundle",
    "analysis.report",
    "analysis.api",
    "analysis.overview",
]
BLINDING = "annotation.labelling.blinding"
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "topicsite.middleware.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "analysis.api.errors.answers_for_programs",
    "topicsite.middleware.refuse_nul_bytes",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "topicsite.repeats.middleware.OncePerForm",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "topicsite.middleware.FullDisk",
]
ROOT_URLCONF = "topicsite.urls"
WSGI_APPLICATION = "topicsite.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The wheel carries the templates inside the package.
        "DIRS": [PACKAGE / "templates", PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "topicsite.projects.access.page_context",
            ],
            "libraries": {"exhibits": "topicsite.exhibits.downloads", "manual": "topicsite.manual.places"},
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "topicsite.filters",
            ],
        },
    }
]
FORM_RENDERER = "topicsite.forms.Renderer"

_database: dict[str, Any] = (
    env.db_url("DATABASE_URL")
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "topicsite.sqlite3"}
)
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-32000",
    }
elif not _database["ENGINE"].endswith("postgresql"):
    raise ImproperlyConfigured("DATABASE_URL must name a PostgreSQL or SQLite database.")
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "projects.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "project_list"
LOGOUT_REDIRECT_URL = "login"
PASSWORD_RESET_TIMEOUT = 24 * 3600

USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"

STATIC_URL = "/static/"
_plotly = Path(find_spec("plotly").origin).parent  # type: ignore[union-attr,arg-type]
STATICFILES_DIRS = [PACKAGE / "static", ("plotly", _plotly / "package_data")]
WHITENOISE_USE_FINDERS = True
FILES_PLACE = env.str("TOPICSITE_FILES", "") or str(HOME / "files")
FILE_COPIES = HOME / "copies"
if FILES_PLACE.startswith("s3://"):
    if not find_spec("storages"):
        raise ImproperlyConfigured("TOPICSITE_FILES names a bucket, which needs Topicsite's `s3` extra.")
    AWS_STORAGE_BUCKET_NAME, _, AWS_LOCATION = FILES_PLACE.removeprefix("s3://").partition("/")
    AWS_S3_MAX_MEMORY_SIZE = 1 << 20  # a larger file passes through the disk; the default is no limit
    STORAGES = {**global_settings.STORAGES, "default": {"BACKEND": "storages.backends.s3.S3Storage"}}
elif "://" in FILES_PLACE:
    raise ImproperlyConfigured(
        f"TOPICSITE_FILES must be a folder or s3://BUCKET/PREFIX, not {FILES_PLACE!r}."
    )
else:
    MEDIA_ROOT = Path(FILES_PLACE).expanduser().resolve()
MAX_UPLOAD_BYTES = 4 * 1024**3
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000

EMBEDDED_BROKER = None if env.str("CELERY_BROKER_URL", "") else HOME / "broker.sqlite3"
CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "") or f"sqla+sqlite:///{EMBEDDED_BROKER}"
if CELERY_BROKER_URL.startswith("redis"):
    # A worker that could not acknowledge its task, because Redis was away, would never ask for another.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"ack_emulation": False}
CELERY_BROKER_HEARTBEAT = 0  # a solo worker sends none while it supervises a job
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
JOB_STALE_SECONDS = env.int("TOPICSITE_STALE_SECONDS", 45)

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
