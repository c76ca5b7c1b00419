"""BERTopic with its defaults, from a file to topics. `fusion_speed` runs this in BERTopic's environment."""

import sys

import pandas as pd
from bertopic import BERTopic


def main(posts_file: str, out: str) -> None:
    posts = pd.read_csv(posts_file, dtype=str, keep_default_na=False)
    texts = posts["text"].str.replace(r"https?://\S+", "", regex=True).tolist()
    posts["topic"] = BERTopic().fit_transform(texts)[0]
    posts[["id", "topic"]].to_csv(out, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
