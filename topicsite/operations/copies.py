"""Copies of the site's posts that lie outside it, where no erasure reaches."""

import socket
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.db import connection

from topicsite.operations.models import Backup


def beyond_reach(since: datetime) -> list[tuple[str, datetime]]:
    """Each copy that the site knows of and that may hold what was stored from then on, with its date."""
    backups = Backup.objects.filter(made_at__gte=since).order_by("pk")
    return [(f"The backup {backup.place}", backup.made_at) for backup in backups] + left_behind()


def left_behind() -> list[tuple[str, datetime]]:
    """What a move to another database or storage has left in the data folder."""
    left = {}
    if (database := unused_sqlite()) and has_held_work(database):
        left["The old SQLite database"] = database
    folder = settings.HOME / "files"
    if folder.resolve() != Path(settings.MEDIA_ROOT) and any(map(Path.is_file, folder.glob("projects/**/*"))):
        left["The old folder of files"] = folder
    return [
        (f"{what} {located(path)}", datetime.fromtimestamp(path.stat().st_mtime, UTC))
        for what, path in left.items()
    ]


def notice() -> str:
    return " ".join(
        f"{what} still holds posts, which no erasure reaches. Delete it, if this site has all its work."
        for what, _ in left_behind()
    )


def unused_sqlite() -> Path | None:
    path: Path = settings.HOME / "topicsite.sqlite3"
    is_in_use = connection.vendor == "sqlite" and Path(connection.settings_dict["NAME"]).resolve() == path
    return path if path.exists() and not is_in_use else None


def located(path: Path) -> str:
    return f"{path.resolve()} on {socket.gethostname()}"


def has_held_work(path: Path) -> bool:
    """Even if it holds none now: a deleted post stays in the file's free pages."""
    with closing(sqlite3.connect(path)) as database:
        try:
            return bool(
                database.execute(
                    "SELECT 1 FROM sqlite_sequence WHERE name = ? AND seq > 0", ["projects_project"]
                ).fetchone()
            )
        except sqlite3.DatabaseError as error:
            return "no such table" not in str(error)
