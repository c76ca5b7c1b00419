"""What an agreement page, a queue or a gold set covers: one round, or all main rounds of a codebook."""

from dataclasses import dataclass
from functools import cached_property

from django.http import Http404, QueryDict
from django.shortcuts import get_object_or_404
from django.urls import reverse

from annotation.datasets.models import Dataset
from annotation.labelling.answers import Answers
from annotation.labelling.models import Codebook, Round
from annotation.labelling.scheme import Question


@dataclass
class Scope:
    dataset: Dataset
    codebook: Codebook
    round: Round | None
    question: Question

    @classmethod
    def of(cls, dataset: Dataset, kind: str, key: int, query: QueryDict) -> "Scope":
        round_ = get_object_or_404(dataset.rounds.ready(), pk=key) if kind == "rounds" else None
        codebook = round_.codebook if round_ else get_object_or_404(dataset.project.codebooks, pk=key)
        scheme = codebook.latest.scheme
        question = scheme.question(query.get("question")) if "question" in query else scheme.asked[0]
        if question is None:
            raise Http404
        return cls(dataset, codebook, round_, question)

    def __str__(self) -> str:
        return str(self.round) if self.round else f"All main rounds of {self.codebook}"

    @cached_property
    def rounds(self) -> list[Round]:
        if self.round:
            return [self.round]
        return list(self.dataset.rounds.main().filter(codebook=self.codebook).order_by("pk"))

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.rounds, self.question)

    @property
    def is_pilot(self) -> bool:
        return bool(self.round and self.round.is_pilot)

    @property
    def args(self) -> list[object]:
        return [
            self.dataset.pk,
            *(("rounds", self.round.pk) if self.round else ("codebooks", self.codebook.pk)),
        ]

    def url(self, name: str, **query: object) -> str:
        return reverse(name, args=self.args, query={"question": self.question.id, **query})

    @property
    def tabs(self) -> list[tuple[str, str]]:
        names = {
            "agreement": "Agreement",
            "adjudicate": "Adjudicate",
            "flags": "Flags",
            "freeze": "Freeze gold",
        }
        tabs = [(title, self.url(name)) for name, title in names.items()]
        if self.round and self.round.checks_topics:
            tabs.insert(0, ("Precision", reverse("round_precision", args=[self.dataset.pk, self.round.pk])))
        return tabs
