"""Bring Django up in a process that manage.py did not start."""

import os

from topicsite.errors import InputError


def start_django() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    os.environ["DJANGO_SETTINGS_MODULE"] = "topicsite.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise InputError(str(error)) from error
