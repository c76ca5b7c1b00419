"""On a worker's PYTHONPATH, this shortens the visibility timeout that Redis's client keeps, an hour."""

import os
from pathlib import Path
from unittest.mock import patch

from kombu.transport.redis import Channel

seconds = float(os.environ["VISIBILITY_SECONDS"])
patch.multiple(
    Channel, visibility_timeout=seconds, unacked_restore_interval=seconds / 5, unacked_restore_throttle=1
).start()
Path(f"short-visibility-{os.getpid()}").touch()
