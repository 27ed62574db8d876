"""The parsed values of the options that several commands share."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import click

from .._data.options import ReadOptions
from .._formatting import escape_control_characters
from .._indices.definition import Params
from .._predictor import HandleUnknown


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A field has a default if some command lacks its option.

    Attributes
    ----------
    parameters : dict
        The parameters of indices that the command line sets.
    source_labels, target_labels : tuple of str
        Nodes, as they were typed.
    """

    read_options: ReadOptions
    parameters: Params
    seed: int
    keep_connected: bool
    output_path: str | None
    output_format: str | None
    n_jobs: int | None
    quiet: bool
    index: str | None = None
    tune: bool = False
    source_labels: tuple[str, ...] = ()
    target_labels: tuple[str, ...] = ()
    sources_path: str | None = None
    targets_path: str | None = None
    pairs_header: bool | None = None
    handle_unknown: HandleUnknown = "error"

    @property
    def fit_options(self) -> Params:
        """The keywords of anything that holds out edges."""
        return {"seed": self.seed, "keep_connected": self.keep_connected}

    @property
    def worker_options(self) -> dict[str, Any]:
        """The keywords `n_jobs` and `progress`."""
        return {"n_jobs": self.n_jobs, "progress": not self.quiet and sys.stderr.isatty()}

    def list_input_paths(self) -> list[str]:
        """Return the files that these options name."""
        values = [self.sources_path, self.targets_path]
        for node_data in self.read_options.features, self.read_options.similarity:
            values += node_data.values() if isinstance(node_data, Mapping) else [node_data]
        return [value for value in values if isinstance(value, str)]

    def print_status(self, line: str) -> None:
        """Write a line to standard error, unless `quiet`."""
        if not self.quiet:
            click.echo(escape_control_characters(line), err=True)
