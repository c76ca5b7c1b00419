"""What a project has."""

from datetime import datetime
from typing import Any

from ninja import Field, Router, Schema

from analysis.api.access import ANALYST, Request
from analysis.findings.sources import Source, finished_labels

router = Router(tags=["Project"])


class Dataset(Schema):
    id: int
    name: str
    version: int = Field(description="Each import that changes a post makes the next one.")
    posts: int = Field(description="Excluded posts count too.")
    created_at: datetime


class Project(Schema):
    id: int
    name: str
    user: str
    role: str
    datasets: list[Dataset]


class Round(Schema):
    id: int
    name: str


class GoldSet(Schema):
    number: int
    name: str
    of: str = Field(description="Its name in a request for a finding.")


class ModelLabels(Schema):
    id: int
    name: str
    of: str = Field(description="Its name in a request for a finding.")


class Labels(Schema):
    rounds: list[Round]
    gold_sets: list[GoldSet]
    model_labels: list[ModelLabels]


@router.get("/project", auth=ANALYST, response=Project, summary="The token's project, with its datasets")
def project(request: Request) -> dict[str, Any]:
    own = request.membership.project
    return {
        "id": own.pk,
        "name": own.name,
        "user": request.user.username,
        "role": request.membership.get_role_display().lower(),
        "datasets": [
            {
                "id": each.pk,
                "name": each.name,
                "version": each.version,
                "posts": each.current.post_count,
                "created_at": each.created_at,
            }
            for each in own.datasets.ready().order_by("pk")
        ],
    }


@router.get("/datasets/{int:dataset_id}/labels", auth=ANALYST, response=Labels)
def labels(request: Request, dataset_id: int) -> dict[str, Any]:
    """A dataset's rounds, gold sets and finished labels by models."""
    dataset = request.dataset
    return {
        "rounds": [{"id": each.pk, "name": str(each)} for each in dataset.rounds.ready().order_by("pk")],
        "gold_sets": [
            {"number": each.number, "name": each.name, "of": Source(each).key}
            for each in dataset.gold_sets.order_by("number")
        ],
        "model_labels": [
            {"id": each.pk, "name": str(each), "of": Source(each).key} for each in finished_labels(dataset)
        ],
    }
