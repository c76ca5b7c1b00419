"""Lets a command that is told to stop tidy up as it does after Ctrl-C."""

import signal

# Windows has no SIGHUP. It sends SIGBREAK for Ctrl-Break, and when the console is closed.
STOPS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]


def interrupt_on_stop() -> None:
    for stop in STOPS:
        is_under_nohup = stop.name == "SIGHUP" and signal.getsignal(stop) == signal.SIG_IGN
        if not is_under_nohup:
            signal.signal(stop, _interrupt_once)


def _interrupt_once(number: int, frame: object) -> None:
    """A second signal, as make passes on after Ctrl-C, must not cut the shutdown short."""
    for stop in STOPS:
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt
