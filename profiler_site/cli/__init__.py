"""The `hearth` command. A subcommand's module is imported only when it runs, so offline commands load no Django."""

import atexit
import gc
import importlib
import os
import sys

import click

from hearth.errors import HearthError
from hearth.reports import printable

COMMANDS = {
    "info": "offline",
    "render": "offline",
    "diff": "offline",
    "upload": "upload",
    "serve": "server",
    "web": "server",
    "worker": "server",
    "demo": "demo",
    "backup": "operations",
    "restore": "operations",
    "verify": "operations",
    "token": "accounts",
    "user": "accounts",
    "manage": "accounts",
    "includes": "includes",
    "check": "check",
    "build": "check",
}
EXIT_ERROR = 2
# numba imports these if it can, which adds a tenth to its start. The server's libraries are what installs them.
UNNEEDED_OFFLINE = ("cffi", "yaml")


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{COMMANDS[cmd_name]}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            status = super().invoke(ctx)
            if sys.stdout:
                sys.stdout.flush()
        except BrokenPipeError:
            # The reader has gone, as `head` does. click would exit with 1, which means "regressed".
            os._exit(EXIT_ERROR)
        return status


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hearth-profiler")
def hearth() -> None:
    """What got slower or heavier, in which commit, and why."""


def main() -> None:
    # Starting a BLAS thread pool is a large part of importing NumPy, and nothing here multiplies matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # or Python would look through all that was read on its way out
    is_offline = len(sys.argv) > 1 and COMMANDS.get(sys.argv[1]) == "offline"
    if is_offline:
        sys.modules.update(dict.fromkeys(UNNEEDED_OFFLINE))  # type: ignore[arg-type]
    try:
        status = hearth(prog_name="hearth", standalone_mode=False) or 0
        if is_offline:
            # Nothing is left open, and taking LLVM and a large model apart is slower than drawing them.
            os._exit(status)
        sys.exit(status)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(EXIT_ERROR)
    except click.ClickException as error:
        problem = error.format_message()
    except click.Abort:
        problem = "Interrupted."
    except HearthError as error:
        problem = str(error)
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    except MemoryError:
        problem = "Out of memory."
    except Exception as error:
        # Exit status 1 means "regressed", so even a fault of ours must not end the usual way.
        if os.environ.get("HEARTH_TRACEBACK"):
            raise
        problem = f"Unexpected {type(error).__name__}: {error}\nSet HEARTH_TRACEBACK=1 to see where."
    click.echo("hearth: " + "\n".join(map(printable, problem.split("\n"))), err=True)
    sys.exit(EXIT_ERROR)
