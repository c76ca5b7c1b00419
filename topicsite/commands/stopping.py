"""Lets a command that is told to stop tidy up as it does after Ctrl-C."""

import signal

STOPS = (signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if hasattr(signal, "SIGHUP") else []))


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
