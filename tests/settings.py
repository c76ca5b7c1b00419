"""The product's settings, with a throw-away data folder."""

import atexit
import os
import shutil
import tempfile

os.environ["TOPICSITE_HOME"] = tempfile.mkdtemp(prefix="topicsite-tests-")
atexit.register(shutil.rmtree, os.environ["TOPICSITE_HOME"], ignore_errors=True)
# The workers of pytest-xdist inherit the first process's folder.
os.environ.setdefault("TEST_BUILDS", os.environ["TOPICSITE_HOME"])
# A developer's own site must never be touched, so only the tests' own variables choose the services.
for name in list(os.environ):
    if name.startswith(("CELERY_", "TOPICSITE_")) and name not in ("TOPICSITE_HOME", "TOPICSITE_NO_SKIPS"):
        del os.environ[name]
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
# Many processes share few cores, so a numerical library's idle threads must sleep and not spin.
os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_THREAD_TIMEOUT="4")

from topicsite.settings import *  # noqa: E402, F403
from topicsite.settings import DATABASES, HOME  # noqa: E402

# SQLite in a file, so that tests with several threads lock as the product does.
DATABASES["default"]["TEST"] = {
    "NAME": f"topicsite_test_{os.getpid()}" if os.environ["DATABASE_URL"] else HOME / "test.sqlite3"
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
