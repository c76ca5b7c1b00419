from django.apps import AppConfig

from topicsite.jobs.kinds import RUNS, JobKind


class StoriesConfig(AppConfig):
    name = "analysis.stories"
    job_kinds = {"split": JobKind("analysis.stories.splitting", RUNS)}

    def ready(self) -> None:
        from analysis.stories.undoing import holding_its_posts
        from annotation.datasets.models import import_undone

        import_undone.connect(holding_its_posts)
