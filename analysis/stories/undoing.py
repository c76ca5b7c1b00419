"""Stories name their posts in files, where an import that is being undone cannot see them."""

from typing import Any

from django.db.models import Model

from analysis.stories.models import Split, Story
from annotation.datasets.keys import is_among
from annotation.datasets.models import Version
from topicsite import files


def holding_its_posts(version: Version, **_: Any) -> list[type[Model]]:
    earlier = version.dataset.versions.get(number=version.number - 1).frame["key"]
    added = version.frame["key"].filter(~is_among(version.frame["key"], earlier))
    return [
        model
        for model in (Story, Split)
        if any(
            is_among(files.load_frame(name)["key"], added).any()
            for name in model._base_manager.filter(dataset=version.dataset).values_list("file", flat=True)
        )
    ]
