"""Synthetic posts on known subjects, for the tests of Fusion."""

from datetime import UTC, datetime, timedelta

import numpy as np

from annotation.formats.record import Post

SUBJECTS = {
    "weather": "rain storm flood wind thunder clouds forecast lightning hurricane drizzle snow hail",
    "football": "goal match striker league penalty referee coach stadium keeper midfielder tournament soccer",
    "cooking": "recipe oven garlic pasta butter sauce baking onion dinner flour cheese soup",
    "finance": "stocks shares dividend investor bank bonds earnings profit inflation trading market loan",
    "space": "rocket orbit planet astronaut galaxy telescope lunar satellite mars comet nasa asteroid",
}
CHATTER = "wow really omg yes agreed honestly true totally exactly indeed haha seriously okay sure nope"
START = datetime(2024, 1, 1, tzinfo=UTC)


def wording(rng, words, length=5):
    return " ".join(rng.choice(words.split(), length, replace=False))


def on_subjects(names=("weather", "football", "cooking"), each=40, seed=0, days_apart=None):
    """Labelled posts by different authors. With `days_apart`, each subject has a day of its own."""
    rng = np.random.default_rng(seed)
    return [
        Post(
            id=f"{name}-{seed}-{i}",
            text=wording(rng, SUBJECTS[name]),
            created_at=START + timedelta(days=place * (days_apart or 0) + rng.random()),
            author=f"{name}{seed}_{i}",
            label=name,
        )
        for place, name in enumerate(names)
        for i in range(each)
    ]


def labels(posts):
    return [post.label for post in posts]
