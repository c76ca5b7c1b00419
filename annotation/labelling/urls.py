from django.urls import path, register_converter
from django.urls.converters import StringConverter

from annotation.labelling.views import adjudication, codebooks, coding, importing, results, rounds


class ScopeKind(StringConverter):
    regex = "(?:rounds|codebooks)"


register_converter(ScopeKind, "scope")
ROUND = "rounds/<int:round_id>/"
SCOPE = "<scope:kind>/<int:key>/"

urlpatterns = [
    path("", rounds.round_list, name="rounds"),
    path("import/", importing.import_file, name="label_import"),
    path("codebooks/new/", codebooks.new, name="codebook_new"),
    path("codebooks/<int:codebook_id>/", codebooks.edit, name="codebook"),
    path("codebooks/<int:codebook_id>/versions/<int:number>/", codebooks.version, name="codebook_version"),
    path("rounds/new/", rounds.new, name="round_new"),
    path(ROUND, rounds.detail, name="round"),
    path(ROUND + "coders/", rounds.coders, name="round_coders"),
    path(ROUND + "close/", rounds.close, name="round_close"),
    path(ROUND + "lift/", rounds.lift_blinding, name="round_lift"),
    path(ROUND + "label/", coding.page, name="label"),
    path(ROUND + "label/exchange/", coding.exchange, name="label_exchange"),
    path(ROUND + "precision/", results.precision, name="round_precision"),
    path(SCOPE + "agreement/", results.agreement, name="agreement"),
    path(SCOPE + "posts/", results.posts, name="labelled_posts"),
    path(SCOPE + "flags/", results.flags, name="flags"),
    path(SCOPE + "export/", results.export, name="label_export"),
    path(SCOPE + "freeze/", results.freeze, name="freeze"),
    path(SCOPE + "adjudicate/", adjudication.queue, name="adjudicate"),
]
