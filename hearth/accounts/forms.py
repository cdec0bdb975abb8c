from typing import Any, TypeVar

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.http import HttpRequest

from hearth.accounts.models import Project, Role, User
from hearth.accounts.scopes import SCOPES

AnyForm = TypeVar("AnyForm", bound=forms.BaseForm)


class PasswordForm(forms.Form):
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 8 characters, and not a common one.",
    )


class SetupForm(PasswordForm):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autofocus": True, "autocomplete": "username"}))
    project = forms.SlugField(
        label="First project", max_length=64, initial="app", required=False, help_text="Letters, digits and hyphens."
    )
    field_order = ["email", "password", "project"]

    def clean_email(self) -> str:
        email: str = self.cleaned_data["email"].lower()
        if User.objects.filter(email=email).exists():
            raise forms.ValidationError("This address has an account already.")
        return email


class NewProjectForm(forms.ModelForm[Project]):
    class Meta:
        model = Project
        fields = ["slug"]


class ProjectForm(forms.ModelForm[Project]):
    repository_url = forms.URLField(
        label="Repository URL",
        max_length=500,
        required=False,
        assume_scheme="https",
        help_text="Commits and source lines link to this code host.",
    )

    class Meta:
        model = Project
        fields = ["name", "default_branch", "repository_url", "source_prefix", "allows_sharing"]


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices, initial=Role.MEMBER)


class InvitationForm(RoleForm):
    email = forms.EmailField(max_length=254)
    field_order = ["email", "role"]


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, initial="CI")
    scopes = forms.MultipleChoiceField(
        choices=[(scope, scope) for scope in SCOPES],
        initial=["upload", "read"],
        widget=forms.CheckboxSelectMultiple,
    )
    days = forms.IntegerField(label="Expires after (days)", min_value=1, max_value=3650, required=False)


def bound(form_class: type[AnyForm], request: HttpRequest, **keywords: Any) -> AnyForm:
    """The form, filled from the request if that is a POST."""
    return form_class(request.POST if request.method == "POST" else None, label_suffix="", **keywords)
