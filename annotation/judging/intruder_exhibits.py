"""An intruder test's rates as a table and a chart."""

from annotation.datasets.rate_chart import rate_cells, rate_chart
from annotation.judging.intruders import Found, IntruderScores
from topicsite.exhibits.chart import Chart
from topicsite.exhibits.table import Cell, Table, p_cell
from topicsite.formatting import percent


def found_chart(scores: IntruderScores) -> Chart | None:
    topics = [
        (str(each), each.found.figure, scores.study.url("study_story", each.story.number))
        for each in scores.topics
    ]
    how = f"Each line is a 95 % interval. The dashed one is what guessing gives, {percent(scores.chance)}."
    return rate_chart("Intruders found", how, topics, scores.chance)


def found_table(scores: IntruderScores) -> Table:
    def row(name: Cell, posts: int, found: Found) -> list[object]:
        return [name, posts, found.figure.n, *rate_cells(found.figure), p_cell(found.p), found.verdict]

    posts = sum(each.size for each in scores.judged)
    rows = [
        row(Cell("Mean of the topics", strong=True), posts, scores.overall),
        row(Cell("Mean by their posts", strong=True), posts, scores.by_size),
        *(
            row(Cell(str(each), scores.study.url("study_story", each.story.number)), each.size, each.found)
            for each in scores.topics
        ),
    ]
    how = (
        "A question counts once, with the share of its judges who found the intruder. p is from a one-sided "
        f"binomial test against {percent(scores.chance)}, for each row on its own."
    )
    columns = ["Topic", "Posts", "Questions", "Found", "95 % from", "to", "p", "Reading"]
    return Table("intruders", "Intruders found", how, columns, rows)
