"""Synthetic posts with known topics, for the tests of the methods."""

import numpy as np
import polars as pl

WORDS = {
    "flood": ["river", "flooding", "rain", "levee", "rescue", "boats", "water", "storm"],
    "match": ["goal", "keeper", "penalty", "league", "striker", "referee", "stadium", "coach"],
    "vote": ["ballot", "senate", "polls", "candidate", "debate", "campaign", "voters", "election"],
}


def planted(n=150, seed=0, noise=0.1):
    """A frame of posts on three topics, each with its own words, people, threads and day."""
    random = np.random.default_rng(seed)
    everything = [word for words in WORDS.values() for word in words]
    rows = []
    for number in range(n):
        day = random.choice(3, p=[0.4, 0.33, 0.27])
        label = list(WORDS)[day]
        words = [random.choice(everything if random.random() < noise else WORDS[label]) for _ in range(4)]
        if random.random() < 0.4:
            words.append(f"@{label}{random.integers(12)}")
        earlier = [row["id"] for row in rows[-20:] if row["label"] == label] + [f"absent-{label}"]
        rows.append(
            {
                "id": f"p{number}",
                "text": " ".join(words),
                "created_at": day * 86_400.0 + random.integers(7200),
                "author": f"{label}{random.integers(12)}",
                "reply_to": str(random.choice(earlier)) if random.random() < 0.3 else "",
                "retweet_of": str(random.choice(earlier)) if random.random() < 0.1 else "",
                "language": "en",
                "label": label,
            }
        )
    return pl.DataFrame(rows)
