import re
from typing import Any

from django import forms

from analysis.supervised.hashtags import LEAVE_OUT, SEVERAL, ranked
from annotation.datasets.models import Version
from annotation.datasets.selection import Selection
from annotation.gold.freezing import MOST_LABELS
from annotation.text.entities import hashtag_keys

LONGEST_GROUP = 80


class HashtagForm(forms.Form):
    """Besides its fields it reads `tag`, once for each ticked hashtag, and `group-TAG`."""

    typed = forms.CharField(
        label="More hashtags, a group a line",
        required=False,
        max_length=50_000,
        widget=forms.Textarea({"rows": 3, "placeholder": "Sports: #nba #nfl\n#oscars"}),
        help_text="For hashtags that are not in the list. A group's name ends with a colon, and is optional.",
    )
    several = forms.ChoiceField(
        label="A post with several of them",
        choices=SEVERAL.items(),
        initial=LEAVE_OUT,
        required=False,
        widget=forms.RadioSelect,
    )
    name = forms.CharField(label="Name of the gold sets", max_length=150, initial="Hashtags", required=False)

    def __init__(self, version: Version, data: Any) -> None:
        super().__init__(data)
        self.version = version

    def rows(self) -> list[dict[str, Any]]:
        ticked = set(data.getlist("tag")) if (data := self.data) else set()  # type: ignore[attr-defined]
        selection = Selection(self.version)
        return [
            {
                "tag": tag,
                "posts": posts,
                "share": posts / selection.count,
                "is_ticked": tag in ticked,
                "group": self.data.get(f"group-{tag}", ""),
            }
            for tag, posts in ranked(selection)
        ]

    def clean(self) -> dict[str, Any]:
        pairs = [
            (row["tag"], row["group"]) for row in self.rows() if row["is_ticked"] or row["group"].strip()
        ]
        for line in self.cleaned_data.get("typed", "").splitlines():
            group, _, tags = line.rpartition(":")
            pairs += [(tag, group) for tag in hashtag_keys(re.split(r"[\s,;#＃]+", tags))]
        groups: dict[str, str] = {}
        spellings: dict[str, str] = {}
        for tag, written in pairs:
            name = " ".join(written.replace("\0", "").split())[:LONGEST_GROUP]
            name = spellings.setdefault(name.casefold(), name)
            if name and groups.get(tag, "") not in ("", name):
                raise forms.ValidationError(
                    f"#{tag} is in two groups, “{groups[tag]}” and “{name}”. Keep one."
                )
            groups[tag] = name or groups.get(tag, "")
        if not 2 <= len(groups) <= MOST_LABELS:
            raise forms.ValidationError(f"Choose at least two hashtags, and at most {MOST_LABELS:,}.")
        given = self.cleaned_data
        return {
            "groups": groups,
            "several": given.get("several") or LEAVE_OUT,
            "name": given.get("name") or "Hashtags",
        }
