"""A child process that draws a progress bar, as an encoder's download does."""

from unittest.mock import patch

from tqdm import tqdm


def main(parent):
    with patch("multiprocessing.resource_tracker.register") as tracked:
        tqdm(disable=True)
    parent.send(tracked.call_count)
