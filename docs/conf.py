"""How Sphinx builds the manual: ``python -m sphinx -W docs docs/_build``. It needs no network."""

import inspect
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import get_args

from docutils.nodes import Element
from numpydoc.docscrape import NumpyDocString
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment

import nx_dcclp

project = "nx-dcclp"
release = nx_dcclp.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]

myst_heading_anchors = 3  # so that links to sections are those of a git host
default_role = "py:obj"
add_module_names = False
autodoc_typehints = "none"  # the docstrings give the types
autodoc_member_order = "bysource"
numpydoc_show_class_members = False  # the template lists them in full

html_theme = "pydata_sphinx_theme"
html_title = f"{project} {release}"
html_show_copyright = html_show_sourcelink = False
html_sidebars = {"*": [], "reference/*": ["sidebar-nav-bs"]}


def iter_public_members(module: ModuleType) -> Iterator[tuple[str, object]]:
    for name in module.__all__:
        if inspect.ismodule(member := getattr(module, name)):
            yield from ((f"{name}.{inner}", value) for inner, value in iter_public_members(member))
        else:
            yield name, member


def iter_result_types(member: object) -> Iterator[object]:
    """Yield the return types of a function, or the public methods and field types of a class."""
    if inspect.isfunction(member):
        yield member.__annotations__.get("return")
        for returned in NumpyDocString(inspect.getdoc(member) or "")["Returns"]:
            yield from map(member.__globals__.get, returned.type.split(" or "))
    elif inspect.isclass(member) and member.__module__.startswith("nx_dcclp."):
        members = inspect.get_annotations(member) | dict(
            inspect.getmembers(member, inspect.isfunction)
        )
        yield from (
            value for name, value in members.items() if name[0] != "_" or name == "__getitem__"
        )
    else:
        yield from get_args(member)


def list_result_classes(public: Iterable[object]) -> list[str]:
    """Return the classes that `public` objects return, but that are not among them."""
    known = list(public)
    public_count = len(known)
    for member in known:  # the loop also visits what it appends
        known += (value for value in iter_result_types(member) if value not in known)
    paths = (
        f"{value.__module__}.{value.__name__}"
        for value in known[public_count:]
        if inspect.isclass(value)
    )
    return sorted(path.removeprefix("nx_dcclp.") for path in paths if path.startswith("nx_dcclp."))


def write_reference(app: Sphinx, config: Config) -> None:
    """List every public name, for autosummary to give value a page."""
    public = dict(iter_public_members(nx_dcclp))
    sections = {
        "Classes": [name for name, value in public.items() if inspect.isclass(value)],
        "Functions": [
            name for name, value in public.items() if not inspect.isclass(value) and "." not in name
        ],
        "Pictures": [name for name in public if name.startswith("plot.")],
        "Results": [f"~{path}" for path in list_result_classes(public.values())],
    }
    lines = ["Reference", "=========", "", ".. module:: nx_dcclp", ""]
    for title, names in sections.items():
        lines += [
            title,
            "-" * len(title),
            "",
            ".. autosummary::",
            "   :toctree:",
            "   :nosignatures:",
        ]
        lines += ["", *(f"   {name}" for name in names), ""]
    directory = Path(app.srcdir, "reference")
    shutil.rmtree(directory, ignore_errors=True)  # removes the pages of deleted names
    directory.mkdir()
    (directory / "index.rst").write_text("\n".join(lines), "utf-8")


def convert_dollar_math(
    app: Sphinx, what: str, name: str, obj: object, options: object, lines: list[str]
) -> None:
    """Convert networkx's $formula$ notation to the math role."""
    lines[:] = (re.sub(r"\$([^$]+)\$", r":math:`\1`", line) for line in lines)


def resolve_public_reference(
    app: Sphinx, env: BuildEnvironment, node: Element, text: Element
) -> Element | None:
    """Let any docstring name a public object without its module."""
    if node.get("refdomain") != "py":
        return None
    target = f"nx_dcclp.{node['reftarget']}"
    return env.domains["py"].resolve_xref(
        env, node["refdoc"], app.builder, "obj", target, node, text
    )


def setup(app: Sphinx) -> None:
    app.connect("config-inited", write_reference)
    app.connect("autodoc-process-docstring", convert_dollar_math)
    app.connect("missing-reference", resolve_public_reference)
