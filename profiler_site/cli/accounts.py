"""`hearth token`, `hearth user` and `hearth manage`: commands on the server's own data."""

import sys

import click

from hearth.accounts.scopes import SCOPES
from hearth.errors import HearthError
from profiler_site.cli.site import data_option, open_database, start_django


@click.group()
def token() -> None:
    """Tokens for CI. Run it on the server."""


@token.command("create")
@click.option("--project", "slug", metavar="SLUG", required=True, help="It is made if it does not exist.")
@click.option("--name", default="CI", help="What the list of tokens calls it.")
@click.option("--scope", "scopes", type=click.Choice(SCOPES), multiple=True, default=SCOPES, help="By default all.")
@click.option("--days", type=click.IntRange(1, 3650), help="Until it expires. By default it does not.")
@data_option
def create_token(slug: str, name: str, scopes: tuple[str, ...], days: int | None) -> None:
    """Print a new token."""
    open_database()
    from hearth.accounts import audit
    from hearth.accounts.forms import NewProjectForm
    from hearth.accounts.models import Project, Token

    if not Project.objects.filter(slug=slug).exists() and not NewProjectForm({"slug": slug}).is_valid():
        raise HearthError(f"A project's slug is up to 64 letters, digits, hyphens and underscores, not {slug!r}.")
    project, _ = Project.objects.get_or_create(slug=slug, defaults={"name": slug})
    issued = Token.issue(days=days, project=project, name=name[:100], scopes=scopes, created_by=audit.actor_of(None))
    audit.record(None, project, "created the token", f"{issued.name} ({', '.join(scopes)})")
    click.echo(issued.secret)


@click.group()
def user() -> None:
    """Accounts. Run it on the server."""


@user.command("create")
@click.argument("email")
@click.option("--admin", is_flag=True, help="An admin sees and manages every project.")
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input, not from a prompt.")
@data_option
def create_user(email: str, admin: bool, password_stdin: bool) -> None:
    """Make an account, which signs in at /accounts/login/."""
    if password_stdin:
        password = sys.stdin.readline().rstrip("\r\n")
    else:
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    open_database()
    from hearth.accounts import audit
    from hearth.accounts.forms import SetupForm
    from hearth.accounts.links import create_vouched_user

    form = SetupForm({"email": email, "password": password})
    if not form.is_valid():
        raise HearthError(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    created = create_vouched_user(form.cleaned_data["email"], password, is_admin=admin)
    audit.record(None, None, "created the admin" if admin else "created the account", created.email)


@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run one of Django's management commands."""
    (open_database if arguments == ("migrate",) else start_django)()
    from django.core.management import execute_from_command_line

    execute_from_command_line(["hearth manage", *arguments])
