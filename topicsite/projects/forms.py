from django import forms
from django.contrib.auth.forms import UserCreationForm

from topicsite.projects.models import INVITATION_DAYS, Project, Role, User


class AccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": "Letters, digits and @ . + - _ only. Other members of a project see it."}


class ProjectForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["name", "description"]
        labels = {"name": "Project name", "description": "What is the study about? (optional)"}
        widgets = {"description": forms.Textarea({"rows": 2})}


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=lambda value: Role(int(value)))


class InvitationForm(RoleForm):
    places = forms.IntegerField(
        label="How many people",
        min_value=1,
        max_value=500,
        initial=1,
        required=False,
        help_text="One link can admit a whole class.",
    )
    days = forms.IntegerField(
        label="Days until it expires", min_value=1, max_value=90, initial=INVITATION_DAYS, required=False
    )
    note = forms.CharField(label="Who is it for? (optional)", max_length=80, required=False)

    def clean_places(self) -> int:
        places = self.cleaned_data["places"] or 1
        if places > 1 and self.cleaned_data.get("role") == Role.OWNER:
            raise forms.ValidationError(
                "A link for an owner admits one person, since any owner can delete the project. "
                "Invite them as analysts, and change their roles once they have joined."
            )
        return places

    def clean_days(self) -> int:
        return self.cleaned_data["days"] or INVITATION_DAYS
