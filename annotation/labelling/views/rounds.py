"""Setting rounds up and running them. These pages show progress, never a label."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.datasets.selection import Selection
from annotation.labelling import cards
from annotation.labelling.blinding import blinding_round
from annotation.labelling.coders import change_coders, set_closed, unfinished_resharing
from annotation.labelling.forms import RoundForm
from annotation.labelling.models import Draw, Round, Seat, Status
from annotation.labelling.progress import standings
from annotation.labelling.sampling import Chosen, Design
from annotation.labelling.teaching import learn_if_due
from topicsite.forms import errors_on
from topicsite.projects.access import Request, require
from topicsite.projects.models import Role, User


@dataset_view(blind_safe=True)
def round_list(request: Request, dataset: Dataset) -> HttpResponse:
    rounds = dataset.rounds.filter(deleted_at=None).select_related("codebook", "job").order_by("-pk")
    everyone = standings(Seat.objects.filter(round__in=rounds))
    context = {
        "rounds": [(each, [one for one in everyone if one.seat.round_id == each.pk]) for each in rounds],
        "own_work": [one for one in everyone if one.seat.coder.user_id == request.user.pk and one.remaining],
        "codebooks": dataset.project.codebooks.order_by("-pk"),
        "reported": {
            each.codebook_id for each in rounds if each.is_drawn and not (each.is_pilot or each.is_teaching)
        },
    }
    return render(request, "labelling/rounds.html", context)


@dataset_view(blind_safe=True)
def new(request: Request, dataset: Dataset) -> HttpResponse:
    return new_round_page(request, dataset)


def new_round_page(request: Request, dataset: Dataset, chosen: Chosen | None = None) -> HttpResponse:
    selection = Selection(dataset.current, request.POST or request.GET, request.user)
    form = RoundForm(request.POST or None, dataset, selection, chosen, request.GET.getlist("label"))
    asked = {
        name: request.GET[name]
        for name in ("codebook", "draw", "strata", "equal_strata")
        if name in request.GET
    }
    form.initial.update(asked)
    if form.is_valid():
        with errors_on(form, "labels"):
            return redirect(form.start(request.user))
    return render(
        request, "labelling/round_form.html", {"form": form, "selection": selection, "chosen": chosen}
    )


@dataset_view(blind_safe=True)
def detail(request: Request, dataset: Dataset, round_id: int) -> HttpResponse:
    # In one query, or a draw that ends in between would show as done, with no texts and no reload.
    round_ = get_object_or_404(dataset.rounds.select_related("job"), pk=round_id, deleted_at=None)
    design = Design(**round_.design)
    everyone = standings(round_.seats.all())
    seated = [one.seat.coder.user_id for one in everyone if one.seat.coder.user_id and not one.seat.left_at]
    context = {
        "round": round_,
        "job": round_.job,
        "design": design,
        "filter": _description(request, round_),
        "strata": design.strata_title,
        "shown": [cards.BUILT_IN.get(name, name.removeprefix(cards.COLUMN)) for name in round_.shown_columns],
        "standings": everyone,
        "own_work": [
            one for one in everyone if one.seat.coder.user_id == request.user.pk and not one.seat.left_at
        ],
        "waiting": round_.waiting_count,
        "resharing": unfinished_resharing(round_),
        "candidates": User.objects.filter(memberships__project=dataset.project).exclude(pk__in=seated),
    }
    return render(request, "labelling/round.html", context)


def _description(request: Request, round_: Round) -> str:
    """A search such as `label:sport` would tell a coder the label of every post in the round."""
    if round_.selection.can_unblind and blinding_round(request.user, round_.dataset):
        return "hidden until you finish labelling"
    return round_.selection.description


@dataset_view(blind_safe=True)
@require_POST
def coders(request: Request, dataset: Dataset, round_id: int) -> HttpResponse:
    round_ = get_object_or_404(dataset.rounds.ready(), pk=round_id, closed_at=None)
    members = User.objects.filter(memberships__project=dataset.project)
    joining = members.filter(username=request.POST.get("joining")).first()
    leaving = round_.seats.filter(coder__name=request.POST.get("leaving"), left_at=None).first()
    if joining or leaving:
        change_coders(round_, joining, leaving)
        messages.success(request, "The open posts are shared out anew. Labels already given stay.")
    else:
        messages.error(request, "Choose who joins, who leaves, or both.")
    return redirect(round_)


@dataset_view(blind_safe=True)
@require_POST
def close(request: Request, dataset: Dataset, round_id: int) -> HttpResponse:
    round_ = get_object_or_404(dataset.rounds.ready().exclude(draw=Draw.IMPORTED), pk=round_id)
    is_closing = "reopen" not in request.POST
    if is_closing and round_.seats.filter(coder__user=request.user, slots__status=Status.OPEN).exists():
        require(request, Role.OWNER)  # it would end their own blinding
    set_closed(round_, is_closing)
    if round_.is_teaching:
        learn_if_due(round_.pk)
    return redirect(round_)


@dataset_view(Role.OWNER, blind_safe=True)
@require_POST
def lift_blinding(request: Request, dataset: Dataset, round_id: int) -> HttpResponse:
    round_ = get_object_or_404(dataset.rounds.ready(), pk=round_id)
    still_blind = Round.objects.filter(pk=round_.pk, blinding_lifted_at=None)
    still_blind.update(blinding_lifted_at=timezone.now(), blinding_lifted_by=request.user)
    return redirect(round_)
