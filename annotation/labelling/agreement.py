"""The figures and exhibits of a question's agreement page."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import plotly.graph_objects as go
import polars as pl

from annotation.labelling.answers import Answer
from annotation.labelling.described import described_by_kappa
from annotation.labelling.scheme import Option
from annotation.labelling.scope import Scope
from annotation.stats import agreement as stats
from annotation.stats.coefficients import Figure
from annotation.stats.votes import Votes
from topicsite.exhibits.chart import LEGEND_ABOVE, URL, Chart, axis, count_heatmap, figure
from topicsite.exhibits.palette import colour
from topicsite.exhibits.table import Cell, Table, share_cell

KAPPA_COLUMNS = ["Kappa", "95 % from", "95 % to", "Reading"]


class Report:
    def __init__(self, scope: Scope, pseudonyms: Mapping[str, str] | None = None) -> None:
        """`pseudonyms` has another name for each coder's own."""
        self.scope, self.question = scope, scope.question
        self.answers = scope.answers.in_order
        if pseudonyms is not None:
            self.answers = [answer._replace(coder=pseudonyms[answer.coder]) for answer in self.answers]
        self.is_multiple = self.question.kind == "multiple"
        self.is_ordinal = self.question.kind == "ordinal"

    @cached_property
    def votes(self) -> Votes:
        return self._votes(self.answers)

    @cached_property
    def overall(self) -> stats.Agreement:
        return stats.measure(self.votes, self.is_ordinal)

    @cached_property
    def as_coded(self) -> stats.Agreement | None:
        """Before labels were merged; None where no merge touched an answer."""
        if all(answer.value == answer.as_coded for answer in self.answers):
            return None
        unmerged = [answer._replace(value=answer.as_coded) for answer in self.answers]
        return stats.measure(self._votes(unmerged), self.is_ordinal)

    @cached_property
    def coarse(self) -> stats.Agreement | None:
        if not any(option.group for option in self.question.options):
            return None
        rows = (
            (each.item, each.coder, self.question.named(each.value, coarse=True)) for each in self.answers
        )
        return stats.measure(Votes.from_rows(rows))

    @property
    def not_blind(self) -> int:
        return sum(not answer.was_blind for answer in self.answers)

    @cached_property
    def describes(self) -> str:
        return described_by_kappa(self.scope.answers)

    def for_download(self, exhibit: Chart | Table, is_latex: bool) -> Chart | Table:
        """Away from the page, an exhibit has to say for itself what it describes."""
        if is_latex:
            return replace(exhibit, title=f"{exhibit.title}. {self.describes}")
        if isinstance(exhibit, Chart):
            return replace(exhibit, data=exhibit.data.with_columns(population=pl.lit(self.describes)))
        rows = [[*row, self.describes] for row in exhibit.rows]
        return replace(exhibit, columns=[*exhibit.columns, "Population"], rows=rows)

    def by_label(self) -> Table:
        options = self._options(self.answers)
        ids = [option.id for option in options]
        figures = stats.per_choice(self.votes, ids) if self.is_multiple else stats.per_label(self.votes)
        uses = Counter(label for answer in self.answers for label in answer.value)
        rows = [
            [
                Cell(option.name, colour=option.colour),
                Cell(uses[option.id], self.scope.url("labelled_posts", label=option.id)),
                *_kappa_cells(figures[option.id]),
            ]
            for option in options
        ]
        how = "Agreement on each label against all the others. A low one needs a clearer definition."
        return Table("kappa-by-label", "Kappa by label", how, ["Label", "Times given", *KAPPA_COLUMNS], rows)

    def by_pair(self) -> Table | None:
        if len(self.overall.coders) <= 2:
            return None
        rows = [
            [
                Cell(
                    f"{pair.first} and {pair.second}", self.scope.url("agreement", pair=place) + "#confusion"
                ),
                Cell(pair.kappa.n, self.scope.url("labelled_posts", first=pair.first, second=pair.second)),
                share_cell(pair.agreement, 1),
                *([pair.weighted_kappa.value] if pair.weighted_kappa else []),
                *_kappa_cells(pair.kappa),
            ]
            for place, pair in enumerate(self.overall.pairs)
        ]
        columns = [
            "Coders",
            "Posts",
            "Agreement",
            *(["Weighted kappa"] if self.is_ordinal else []),
            *KAPPA_COLUMNS,
        ]
        how = "Cohen's kappa on the posts that both labelled."
        on_click = "Choose a pair to see its confusion matrix."
        return Table("kappa-by-pair", "Kappa by pair of coders", how, columns, rows, on_click)

    def confusion(self, pair_number: int = 0) -> Chart | None:
        if self.is_multiple or not self.overall.pairs:
            return None
        pair = self.overall.pairs[pair_number % len(self.overall.pairs)]
        used = [
            i for i in range(len(self.votes.labels)) if pair.confusion[i].any() or pair.confusion[:, i].any()
        ]
        ids = [self.votes.labels[i] for i in used]
        names = [self.question.by_id[each].name for each in ids]
        coders = {"first": pair.first, "second": pair.second}
        return count_heatmap(
            "confusion",
            "Confusion matrix",
            "The diagonal is agreement.",
            (pair.first, names),
            (pair.second, names),
            pair.confusion[used][:, used].tolist(),
            lambda i, j: self.scope.url("labelled_posts", **coders, first_label=ids[i], second_label=ids[j]),
        )

    def over_time(self) -> Chart | None:
        stretches = stats.over_time(self.votes)
        if len(stretches) < 2:
            return None
        lines = {
            "Kappa so far": [stretch.kappa_so_far.value for stretch in stretches],
            "Kappa of the stretch": [stretch.kappa.value for stretch in stretches],
            "Agreement of the stretch": [stretch.agreement.value for stretch in stretches],
        }
        ends = [stretch.end for stretch in stretches]
        urls = [self.scope.url("labelled_posts", start=each.start, end=each.end) for each in stretches]
        traces = [
            go.Scatter(
                x=ends,
                y=values,
                name=name,
                customdata=urls,
                mode="lines+markers",
                line={"color": colour(place), "dash": "dot" if place else "solid"},
                hovertemplate="%{y:.3f} at post %{x:,}",
            )
            for place, (name, values) in enumerate(lines.items())
        ]
        lowest = min([0, *(value for values in lines.values() for value in values if value is not None)])
        return Chart(
            "agreement-over-time",
            "Agreement over the course of the work",
            "Posts in the order in which they were finished. A falling line means that coders drift apart.",
            figure(
                *traces,
                xaxis=axis("Posts labelled by two or more", rangemode="tozero"),
                yaxis={"range": [lowest - 0.03, 1.03]},
                legend=LEGEND_ABOVE,
            ),
            pl.DataFrame({"posts": ends, **lines, URL: urls}),
        )

    def _options(self, answers: list[Answer]) -> list[Option]:
        used = {label for answer in answers for label in answer.value}
        return [option for option in self.question.options if option.is_offered or option.id in used]

    def _votes(self, answers: list[Answer]) -> Votes:
        if self.is_multiple:
            return stats.choice_sets((each.item, each.coder, each.value) for each in answers)
        labels = [option.id for option in self._options(answers)]
        return Votes.from_rows(((each.item, each.coder, each.value[0]) for each in answers), labels)


def _kappa_cells(kappa: Figure) -> list[object]:
    return [kappa.value, kappa.low, kappa.high, kappa.reason or kappa.band]
