"""The choice of an encoder, for any form that embeds posts."""

from typing import Any

from django import forms

from analysis.engine.encoders import catalogue
from annotation.datasets.models import Version
from topicsite.formatting import duration

ENCODERS = {
    catalogue.SENTENCE: "Sentence: the most accurate for English",
    catalogue.MULTILINGUAL: "Multilingual: for about 50 languages",
    catalogue.STATIC: "Static: English, many times faster",
}


class EncoderForm(forms.Form):
    """Only the site's administrator may name another model, since the server then reads or fetches it."""

    encoder = forms.ChoiceField(
        widget=forms.RadioSelect,
        required=False,
        help_text="It turns each post into a vector. The vectors are kept, so a later run skips that time.",
    )
    other_encoder = forms.CharField(
        label="Another model",
        required=False,
        max_length=500,
        help_text="A hub model's name (owner/model), or a folder on the server. It overrides the choice.",
    )
    download = forms.BooleanField(
        label="Allow the server to download the model, once, from huggingface.co",
        required=False,
        help_text="No post leaves this server.",
    )
    # Sent by a page whose button names the download that the chosen encoder needs.
    download_named = forms.BooleanField(required=False)

    def __init__(
        self, version: Version, posts: int, is_administrator: bool, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        languages = dict(version.profile["languages"])
        english = languages.get("en", 0) / sum(languages.values()) if languages else 1.0
        self.suggested = catalogue.suggested_encoder(posts, english)
        self.missing = [name for name in ENCODERS if not catalogue.is_on_disk(name)]
        self.fields["encoder"].initial = self.suggested
        self.fields["encoder"].choices = [  # type: ignore[attr-defined]
            (name, self._described(name, posts)) for name in ENCODERS
        ]
        if not is_administrator:
            del self.fields["other_encoder"]

    @property
    def downloads(self) -> dict[str, int | None]:
        """The megabytes of each offered model that is not on the server."""
        return {name: catalogue.download_megabytes(name) for name in self.missing}

    def _described(self, name: str, posts: int) -> str:
        words = f"{ENCODERS[name]}. About {duration(catalogue.estimated_seconds(name, posts))}"
        if name in self.missing:
            return f"{words}, after a download of {catalogue.download_megabytes(name)} MB."
        return f"{words}, with no download."

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        encoder = data.get("other_encoder") or data.get("encoder") or self.suggested
        data["download"] |= data["download_named"] and encoder in self.missing
        if not data["download"] and not catalogue.is_on_disk(encoder):
            self.add_error(
                "download",
                "That model is not on the server. Allow its download, or choose the static encoder, "
                "which needs none.",
            )
        return {"encoder": encoder, "download": data.get("download", False)}
