"""What pages load only when they need it, so that commands and workers start quickly."""

from importlib import import_module

from django.template import engines

MODULES = (
    "analysis.engine.metrics",
    "analysis.engine.reduction",
    "analysis.engine.regrouping",
    "annotation.text.near_copies",
    "clevercsv",
    "celery.canvas",
    "celery.result",
    "kombu.transport.sqlalchemy",
)


def warm_up() -> None:
    from analysis.engine.summaries import summarise

    engines.all()  # loads the template tags
    for name in MODULES:
        import_module(name)
    summarise(["Floods close the roads"])
