"""`topicsite serve`: the whole site from one command."""

import argparse
import os
import socket
from contextlib import suppress

from topicsite.commands import worker
from topicsite.errors import InputError
from topicsite.home import data_folder, held_alone
from topicsite.startup import loading, share_one_heap, start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: this computer)")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes a free one")
    parser.add_argument(
        "--adopt-files",
        action="store_true",
        help="make the stored files this database's, though they seem not to be",
    )
    worker.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    share_one_heap()
    with _listen(args.host, args.port) as listener, held_alone(data_folder()):
        _serve(args, listener)


def _serve(args: argparse.Namespace, listener: socket.socket) -> None:
    if not os.environ.get("TOPICSITE_PUBLIC_URL"):
        os.environ["TOPICSITE_PUBLIC_URL"] = _address(args.host, listener.getsockname()[1])
    start_django()
    from django.conf import settings
    from django.urls import get_resolver
    from threadpoolctl import threadpool_limits
    from waitress.server import create_server

    from topicsite.jobs.kinds import hooks
    from topicsite.lanes import Dispatcher
    from topicsite.operations import copies
    from topicsite.operations.schema import migrate
    from topicsite.projects.membership import first_account_path
    from topicsite.wsgi import application

    if copy := migrate(args.adopt_files):
        print(f"The database is upgraded. A copy from before is in {copy}")
    if notice := copies.notice():
        print(notice)
    (data_folder() / "address").write_text(settings.PUBLIC_URL)
    behind_proxy = {"trusted_proxy": settings.TRUSTED_PROXY, "trusted_proxy_headers": "x-forwarded-for"}
    with suppress(KeyboardInterrupt), worker.workers(args):
        with loading():
            get_resolver().check()  # loads every view now, so that the first page is quick
            for warm_up in hooks("warm_ups"):
                warm_up()
        # BLAS's threads wait for each other, which makes a page several times as slow while a job has a core.
        threadpool_limits(1, "blas")
        server = create_server(
            application,
            sockets=[listener],
            _dispatcher=Dispatcher(),  # type: ignore[arg-type]
            # What a slow reader has yet to take waits on disk, and not in a thread.
            outbuf_high_watermark=settings.MAX_UPLOAD_BYTES,
            connection_limit=500,
            asyncore_use_poll=True,
            max_request_body_size=settings.MAX_UPLOAD_BYTES,
            url_scheme="https" if settings.USES_TLS else "http",
            **(behind_proxy if settings.TRUSTED_PROXY else {}),
        )
        print(f"Topicsite is at {settings.PUBLIC_URL}/ and keeps its data in {settings.HOME}")
        if path := first_account_path():
            print(f"\nMake the first account with this one-time link:\n\n    {settings.PUBLIC_URL}{path}\n")
        print("Ctrl-C stops it.", flush=True)
        server.run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error}). Try another --port.") from error


def _address(host: str, port: int) -> str:
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname().lower()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
