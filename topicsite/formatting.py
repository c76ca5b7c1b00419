"""Numbers and times as people read them."""

from datetime import datetime

MISSING = "–"


def score(value: float | None, digits: int = 3) -> str:
    return f"{value:z.{digits}f}" if isinstance(value, int | float) else MISSING


def percent(share: float | None, digits: int = 0) -> str:
    return f"{100 * share:z.{digits}f}\u202f%" if isinstance(share, int | float) else MISSING


def duration(seconds: float | None) -> str:
    if not isinstance(seconds, int | float):
        return MISSING
    if seconds < 10:
        return f"{seconds:.1f} s" if seconds >= 0.05 else "< 0.1 s"
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def moment(time: datetime | None) -> str:
    return f"{time.day} {time:%b %Y, %H:%M} UTC" if time else ""
