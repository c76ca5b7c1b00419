from django import forms
from django.contrib.auth.forms import UserCreationForm

from topicsite.projects.models import Project, Role, User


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
    note = forms.CharField(label="Who is it for? (optional)", max_length=80, required=False)
