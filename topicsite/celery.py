import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "topicsite.settings")
app = Celery("topicsite", include=["topicsite.jobs.worker"])
app.config_from_object("django.conf:settings", namespace="CELERY")
