"""The data folder, which holds everything that an embedded site stores."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def data_folder() -> Path:
    folder = Path(os.environ.get("TOPICSITE_HOME") or "~/.topicsite").expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    """This install's key, made on first use."""
    path = folder / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
        # A link fails where the key exists, so processes that start together agree on one.
        with suppress(FileExistsError):
            os.link(draft.name, path)
        Path(draft.name).unlink()
    return path.read_text().strip()
