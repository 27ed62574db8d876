"""The `nx-dcclp` command.

`commands` declares the commands, and `options` parses what they share into `Settings`. A command
reads through `inputs`, computes through `fitting` or `evaluation`, and writes through `output`,
`evaluation_report` and `plots`, whose files `destinations` manages.
"""

import signal
import sys
import warnings
from typing import NoReturn

import click
import networkx as nx

from .._formatting import escape_control_characters, use_option_formatter
from .commands import cli
from .shell_syntax import format_shell_options
from .streams import guard_standard_streams

_USAGE_STATUS = 2
_INTERRUPTED_STATUS = 128 + signal.SIGINT


def main(args: list[str] | None = None) -> NoReturn:
    """Run a command. Print each warning, and any error that the input caused, as one line."""
    with (
        guard_standard_streams(),
        use_option_formatter(format_shell_options),
        warnings.catch_warnings(),
    ):
        warnings.showwarning = _print_warning
        _run_command(args)


def _run_command(args: list[str] | None) -> NoReturn:
    try:
        # On Windows, click would expand "~", "%NAME%" and "*" in every value, even a delimiter.
        sys.exit(cli.main(args, "nx-dcclp", standalone_mode=False, windows_expand_args=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(_USAGE_STATUS)
    except click.ClickException as error:
        _exit_with_error(error.format_message(), error.exit_code)
    except click.Abort:
        if args is None:  # this is the main program, so a second SIGINT may end it without joining
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        _exit_with_error("interrupted", _INTERRUPTED_STATUS)
    except OSError as error:
        _exit_with_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (ValueError, ImportError, MemoryError, Warning, nx.NetworkXException) as error:
        _exit_with_error(str(error) or type(error).__name__)


def _print_diagnostic(severity: str, message: str) -> None:
    click.echo(
        f"nx-dcclp: {severity}: {escape_control_characters(' '.join(message.split()))}", err=True
    )


def _print_warning(message: Warning | str, *location: object, **options: object) -> None:
    _print_diagnostic("warning", str(message))


def _exit_with_error(message: str, status: int = 1) -> NoReturn:
    _print_diagnostic("error", message)
    sys.exit(status)
