import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "topicsite.settings")
# Django's checks would have each worker load every page and the API, which it never uses.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")
app = Celery("topicsite", include=["topicsite.jobs.worker"])
app.config_from_object("django.conf:settings", namespace="CELERY")
