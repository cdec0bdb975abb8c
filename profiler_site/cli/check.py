"""`check`: the verdict on a run, from the server, or on local files. `build`: what an upload would say of its build."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import click
import msgspec

from hearth.checks import report
from hearth.checks.verdict import BaselineRun, SeriesVerdict, Verdict
from hearth.ci.detect import detect
from hearth.errors import BadRequest, HearthError
from hearth.options import Options
from profiler_site.cli.local import INPUT, format_option, kind_options, options_from, print_json
from profiler_site.cli.reading import read_local

if TYPE_CHECKING:
    from hearth.client import Client

BASELINE = "--baseline"


class ManyBaselines(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`--baseline` takes every file up to the next option, as a shell's `*` gives them."""
        words: list[str] = []
        for word in args:
            continues = words[-2:-1] == [BASELINE] and not word.startswith("-")
            words += [BASELINE, word] if continues else [word]
        return super().parse_args(ctx, words)


@click.command(cls=ManyBaselines)
@click.argument("subjects", metavar="RUN_ID | FILE...", nargs=-1)
@click.option(BASELINE, type=INPUT, multiple=True, metavar="FILE...", help="Check offline against these, oldest first.")
@click.option("--budget", multiple=True, metavar="TOTAL=PERCENT", help="Offline: the growth that a total is allowed.")
@format_option
@kind_options()
def check(
    subjects: Sequence[str], baseline: Sequence[Path], budget: Sequence[str], output_format: str, **given: Any
) -> int:
    """Say whether a run, or a file and its repeats, regressed. Exits 1 if so."""
    if not subjects:
        raise BadRequest(f"Name a run's id, or a file before {BASELINE}.")
    if not baseline:
        if len(subjects) > 1 or Path(subjects[0]).exists():
            raise BadRequest(f"To check files, name the runs to compare with: {BASELINE} FILE...")
        from profiler_site.cli.remote import connect

        return report_check(connect(), subjects[0].rstrip("/").rpartition("/")[2], output_format)
    heads = [INPUT(subject) for subject in subjects]
    try:
        verdict = _check_files(heads, baseline, budget, options_from(given))
    except HearthError as error:
        if output_format == "json":
            print_json(Verdict.of([SeriesVerdict("error", str(error))]))
        raise
    return _announce(Verdict.of([verdict]), output_format)


@click.command()
def build() -> None:
    """Print the commit, branch, pull request and ancestors that an upload would send."""
    print_json(detect(os.environ, Path.cwd()))


def report_check(client: "Client", run_id: str, output_format: str) -> int:
    """Waits for the run's verdict, prints and publishes it, and gives the exit status."""
    run_id = quote(run_id, safe="")
    client.wait_for_run(run_id)
    return _announce(msgspec.convert(client.get(f"runs/{run_id}/check/"), Verdict), output_format)


def _announce(verdict: Verdict, output_format: str) -> int:
    if output_format == "json":
        print_json(verdict)
    else:
        click.echo(report.to_markdown(verdict) if output_format == "markdown" else report.to_text(verdict), nl=False)
    if os.environ.keys() & {"GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "GITLAB_CI"}:
        from hearth.ci.publish import publish

        # Each job of a workflow keeps a comment of its own.
        job = os.environ.get("GITHUB_JOB") or os.environ.get("CI_JOB_NAME")
        for problem in publish(report.to_markdown(verdict), f"{verdict.project} {job}", os.environ):
            click.echo(f"Warning: {problem}", err=True)
    return verdict.exit_status


def _check_files(
    heads: list[Path], baseline: Sequence[Path], budgets: Sequence[str], options: Options
) -> SeriesVerdict:
    from hearth.checks.judge import Observation, judge

    kind, head = read_local(heads[-1], options)
    same_kind = options.with_values(kind=kind.name)
    own = {path.resolve() for path in heads}
    # A pattern such as runs/* may match the checked file too.
    paths = [path for path in reversed(baseline) if path.resolve() not in own] or list(baseline)
    paths = paths[:1] if kind.budgets else paths
    base = read_local(paths[0], same_kind)[1]

    def observe(files: Sequence[Path]) -> list[Observation]:
        return [Observation(read_local(path, same_kind)[1].summarise(options)) for path in files]

    summary = head.summarise(options)
    known = [total.name for total in summary.totals] if kind.budgets else []
    verdict = judge(
        [*observe(heads[:-1]), Observation(summary)],
        [Observation(base.summarise(options)), *observe(paths[1:])],
        {**kind.budgets, **_parse_budgets(budgets, known)},
        lambda: kind.diff(base, head, options).culprits(),
    )
    verdict.name, verdict.kind, verdict.baseline = heads[-1].name, kind.name, [BaselineRun(str(path)) for path in paths]
    return verdict


def _parse_budgets(budgets: Sequence[str], known: list[str]) -> Mapping[str, float]:
    parsed = {}
    for name, _, percent in (budget.partition("=") for budget in budgets):
        if name not in known:
            raise BadRequest(f"{name!r} takes no budget. These totals do: {', '.join(known) or 'none of a profile'}.")
        parsed[name] = click.FloatRange(min=0)(percent.removesuffix("%")) / 100
    return parsed
