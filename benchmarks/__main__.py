"""Every module here with a `run(bench)` function is a suite."""

import importlib
import pkgutil
import tempfile
from pathlib import Path

import click

import benchmarks
from benchmarks.harness import Bench


@click.command()
@click.argument("names", metavar="[SUITE...]", nargs=-1)
@click.option("--corpus", type=Path, default=Path(__file__).parents[2] / "shared", help="The folder of real inputs.")
@click.option("--repeats", default=3, help="The fastest of this many runs counts.")
def main(names: tuple[str, ...], corpus: Path, repeats: int) -> None:
    found = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"]
    for name in names or found:
        suite = importlib.import_module(f"benchmarks.{name}")
        if hasattr(suite, "run"):
            print(f"\n## {name}\n")
            with tempfile.TemporaryDirectory() as scratch:
                suite.run(Bench(corpus, Path(scratch), repeats))


if __name__ == "__main__":
    main()
