import click

from profiler_site.cli.site import data_option, open_database


@click.command()
@data_option
def demo() -> None:
    """Add an example project, with a history and regressions to find. Run it on the server."""
    open_database()
    from profiler_site.demo.project import example_project

    project = example_project()
    click.echo(f"Added the project {project.name!r}, at {project.get_absolute_url()} while `hearth serve` runs.")
