from django.apps import AppConfig

from topicsite.jobs.kinds import IMPORTS, JobKind


class ReportConfig(AppConfig):
    name = "analysis.report"
    job_kinds = {"report": JobKind("analysis.report.writing", IMPORTS)}
