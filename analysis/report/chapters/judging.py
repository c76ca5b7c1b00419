from collections import Counter
from typing import Any

from analysis.report.chapters.quoting import MOST_SUMMARIES, QUOTED, quotes
from analysis.report.contents import Contents
from analysis.report.without_links import without_links
from analysis.runs.summaries import best_keys
from analysis.stories.models import Story
from annotation.datasets.browsing import posts_by_key
from annotation.judging import exhibits
from annotation.judging.intruder_exhibits import found_chart, found_table
from annotation.judging.intruders import IntruderScores
from annotation.judging.models import GOLD_IN_USE, Study
from annotation.judging.scoring import COUNTED, Results
from topicsite.exhibits.page import Exhibit


def stories(contents: Contents) -> list[tuple[Story, list[str]]]:
    quoted = contents.stories[:MOST_SUMMARIES] if contents.quotes_posts else []
    version = contents.dataset.current
    return [
        (
            story,
            quotes(posts_by_key(version, best_keys(version, story.keys, n=QUOTED)))
            if story in quoted
            else [],
        )
        for story in contents.stories
    ]


def study(judged: Study) -> dict[str, Any]:
    results, measure = Results(judged), exhibits.DEFAULT_MEASURE
    if judged.is_intruder_test:
        found = IntruderScores(results)
        rates = without_links(found_chart(found), found_table(found))
        return _judging(results) | {"scores": found, "exhibits": rates}
    shown: list[Exhibit | None] = []
    if results.scores.scored_stories:
        shown = [
            exhibits.score_table(results),
            exhibits.score_chart(results),
            exhibits.comparison_table(results, measure) if results.scores.comparisons else None,
            exhibits.story_chart(results, measure),
        ]
    shown += [exhibits.bounds_table(results, (measure,)), exhibits.coverage_table(results)]
    return _judging(results) | {"scores": results.scores, "exhibits": without_links(*shown)}


def _judging(results: Results) -> dict[str, Any]:
    judged, judges = results.study, {given.judge for given in results.counted}
    return {
        "study": judged,
        "results": results,
        "stories": results.stories.values(),
        "posts": len(results.pool),
        "gold_questions": sum(item.gold in GOLD_IN_USE for item in results.items),
        "counted": len(results.counted),
        "uncounted": sorted(Counter(a.standing for a in results.answers if a.standing != COUNTED).items()),
        "judges": len(judges),
        "entries": sorted(Counter(judge.get_entry_display().lower() for judge in judges).items()),
        "rejected": judged.judges.exclude(rejected_at=None).count(),
    }
