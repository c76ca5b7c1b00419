"""What pages load only when they need it, so that commands and workers start quickly."""

from importlib import import_module

MODULES = ("analysis.engine.metrics", "analysis.engine.reduction", "annotation.text.near_copies", "clevercsv")


def warm_up() -> None:
    from analysis.engine.summaries import summarise

    for name in MODULES:
        import_module(name)
    summarise(["Floods close the roads"])
