"""`topicsite reset-password`: a way back in that needs no mail server."""

import argparse

from topicsite.errors import InputError
from topicsite.startup import start_django


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("username")


def run(args: argparse.Namespace) -> None:
    start_django()
    from django.conf import settings

    from topicsite.operations.schema import require_site
    from topicsite.projects.membership import password_reset_path
    from topicsite.projects.models import User

    require_site()
    try:
        user = User.objects.get_by_natural_key(args.username)
    except User.DoesNotExist as error:
        raise InputError(f"The site in {settings.HOME} has no account named {args.username!r}.") from error
    last_served = settings.HOME / "address"
    address = settings.PUBLIC_URL or (last_served.read_text() if last_served.exists() else "")
    print(f"This link sets a new password for {user}. It works once, within a day:\n")
    print(f"    {address}{password_reset_path(user)}")
