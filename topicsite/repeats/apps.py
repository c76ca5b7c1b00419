from django.apps import AppConfig


class RepeatsConfig(AppConfig):
    name = "topicsite.repeats"
    chores = ["topicsite.repeats.submissions.forget_expired"]
