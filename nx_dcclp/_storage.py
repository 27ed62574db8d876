"""The file of a saved predictor: a zip archive of one JSON document and NumPy arrays.

Nothing in the file is ever executed. It is validated like any other input, because kernels index by
its arrays.

The document of format 2
------------------------
version, index
    2, and the name of the index.
labels, directed, schema, numbers, arrays
    The graph. `numbers` is its count of numeric features, and `arrays` lists its archive members.
parameters
    Every parameter of the index, including defaults and the seed.
fitted
    The arguments of `bind` if the index is fitted, and else null. Those of "learned" include the
    names of its features.
cache
    For each entry of the `ArrayCache`, its version and its arrays.

In `parameters`, `fitted` and `cache`, a JSON list is a tuple, {"$array": member} is an array, and
{"$items": pairs} is a dict whose keys are labels.
"""

import json
import os
from collections.abc import Hashable
from dataclasses import asdict, fields
from numbers import Real
from os import PathLike
from typing import IO, Any, NamedTuple
from zipfile import ZipFile, ZipInfo

import numpy as np
lazy from scipy.sparse import csr_array

from ._atomic_write import add_error_path, make_temporary_path, write_atomically
from ._data.edge_arrays import NO_SCHEMA, EdgeArrays, NodeFeatures, NodeSimilarity, Schema
from ._data.statistics import CachedArrays
from ._indices.definition import Params

FORMAT_VERSION = 2
_DOCUMENT = "nx-dcclp-model.json"
# The archive member of each array of `EdgeArrays`.
_EDGE_MEMBERS = {
    "x": "x",
    "y": "y",
    "sides": "is_right_node",
    "weights": "weights",
    "times": "times",
}
_SPARSE_MEMBERS = ("data", "indices", "indptr")

type Document = dict[str, Any]
type Members = dict[str, np.ndarray]


class SavedModel(NamedTuple):
    """The content of a file. `fitted` is None if the index has no fit, or the file lacks it."""

    edges: EdgeArrays
    index_name: str
    parameters: Params
    fitted: Params | None
    cache: dict[str, CachedArrays]


class EncodedModel(NamedTuple):
    document: str
    members: Members


def is_model_file(path: str) -> bool:
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    with open(path, "rb") as file:
        header = file.read(100)
    return header.startswith(b"PK") and _DOCUMENT.encode() in header  # its first member's name


def save_model(path: str | PathLike[str], model: SavedModel) -> None:
    """Replace `path` atomically."""
    encoded = encode_model(model)
    if os.path.exists(path) and not os.path.isfile(path):
        raise ValueError(f"{path}: is not a regular file")
    with add_error_path(path), write_atomically(path, make_temporary_path(path)) as file:
        write_model(file, encoded)


def encode_model(model: SavedModel) -> EncodedModel:
    """Raise `ValueError` if a label cannot be stored."""
    edges = model.edges
    document = {"version": FORMAT_VERSION, "index": model.index_name, "directed": edges.directed}
    members = {
        member: array
        for member, attribute in _EDGE_MEMBERS.items()
        if (array := getattr(edges, attribute)) is not None
    }
    if edges.features is not None:
        numbers, members["categories"] = edges.features
        members |= {member: getattr(numbers, member) for member in _SPARSE_MEMBERS}
        document["numbers"] = numbers.shape[1]
    if edges.schema != NO_SCHEMA:
        document["schema"] = asdict(edges.schema)
    for i, (nodes, matrix) in enumerate(edges.similarity):
        members |= {f"similarity/{i}/nodes": nodes, f"similarity/{i}/matrix": matrix}
    document["arrays"] = list(members)

    cache = {name: entry._asdict() for name, entry in model.cache.items()}
    for key, value in ("parameters", model.parameters), ("fitted", model.fitted), ("cache", cache):
        document[key] = _encode_value(value, key, members)
    document["labels"] = _encode_label(tuple(edges.labels))
    return EncodedModel(json.dumps(document), members)


def write_model(file: IO[bytes], encoded: EncodedModel) -> None:
    with ZipFile(file, "w") as archive:
        archive.writestr(ZipInfo(_DOCUMENT), encoded.document)
        for name, array in encoded.members.items():
            with archive.open(ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def _encode_value(value: object, section: str, members: Members) -> object:
    """Return JSON data. Arrays are added to `members`, under the prefix `section`."""
    if isinstance(value, np.ndarray):
        member = f"{section}/{len(members)}"
        members[member] = value
        return {"$array": member}
    if isinstance(value, dict):
        items = [(key, _encode_value(item, section, members)) for key, item in value.items()]
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return dict(items)
        return {"$items": [(_encode_label(key), item) for key, item in items]}
    if isinstance(value, list | tuple):
        return [_encode_value(item, section, members) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return float(value) if isinstance(value, Real) and not isinstance(value, int) else value


def _encode_label(label: Hashable) -> object:
    """A list is never a label, so in JSON it can stand for a tuple."""
    if isinstance(label, tuple):
        return label if set(map(type, label)) <= {int, str} else list(map(_encode_label, label))
    if isinstance(label, np.bool_ | np.integer | np.floating):
        label = label.item()
    if isinstance(label, str | int) or (isinstance(label, float) and label == label):
        return label
    raise ValueError(
        f"the label {label!r} cannot be saved: labels may be strings, integers, floats and tuples "
        "of them. Rename the nodes, for instance with nx.relabel_nodes(G, str)."
    )


def load_model(path: str | PathLike[str]) -> SavedModel:
    with open(path, "rb") as file:
        try:
            archive = ZipFile(file)
            document = json.loads(archive.read(_DOCUMENT))
            if document["version"] == 1:
                document = _migrate_format_1(document)
            if (version := document["version"]) == FORMAT_VERSION:
                return _decode_model(archive, document)
        except Exception as error:  # each layer, from zip to NumPy, has errors of its own
            raise ValueError(f"{path}: is damaged, or no saved predictor ({error})") from None
    raise ValueError(
        f"{path}: has version {version} of the format, and this release reads up to version "
        f"{FORMAT_VERSION}; upgrade nx-dcclp"
    )


def _migrate_format_1(document: Document) -> Document:
    """Return the document in format 2.

    Format 1 has the same graph. Its `fitted` holds the arguments of `bind`, which are also valid as
    parameters unless the index is "dcclp_tuned" or "learned". The network of "learned" is dropped,
    because its features have no names.
    """
    values = {
        name: {"$items": value["items"]} if isinstance(value, dict) else value
        for name, value in document["fitted"].items()
    }
    index = document["index"]
    return document | {
        "version": 2,
        "arrays": [
            name for name in document["arrays"] if not name.startswith(("fitted/", "kept/"))
        ],
        "parameters": {} if index in ("dcclp_tuned", "learned") else values,
        "fitted": values if index in ("dcclp_tuned", "ease") else None,
        "cache": {},
    }


def _decode_model(archive: ZipFile, document: Document) -> SavedModel:
    parameters, fitted, cache = (
        _decode_value(document[key], archive) for key in ("parameters", "fitted", "cache")
    )
    return SavedModel(
        _decode_edges(archive, document),
        document["index"],
        dict(parameters),
        fitted,
        {name: CachedArrays(**entry) for name, entry in cache.items()},
    )


def _decode_value(value: object, archive: ZipFile) -> Any:
    if isinstance(value, list):
        if {list, dict}.isdisjoint(map(type, value)):
            return tuple(value)
        return tuple(_decode_value(item, archive) for item in value)
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        return _read_array(archive, value["$array"])
    if "$items" in value:
        return dict(_decode_value(value["$items"], archive))
    return {key: _decode_value(item, archive) for key, item in value.items()}


def _decode_edges(archive: ZipFile, document: Document) -> EdgeArrays:
    arrays = {name: _read_array(archive, name) for name in document["arrays"]}
    labels = list(_decode_value(document["labels"], archive))
    features = None
    if "numbers" in document:
        shape = len(labels), document["numbers"]
        numbers = csr_array(tuple(arrays[member] for member in _SPARSE_MEMBERS), shape)
        numbers.check_format(full_check=True)
        features = NodeFeatures(numbers, arrays["categories"])
    matrix_count = sum(name.startswith("similarity/") for name in arrays) // 2
    similarity = tuple(
        NodeSimilarity(arrays[f"similarity/{i}/nodes"], arrays[f"similarity/{i}/matrix"])
        for i in range(matrix_count)
    )
    columns: dict[str, Any] = {
        attribute: arrays[member] for member, attribute in _EDGE_MEMBERS.items() if member in arrays
    }
    edges = EdgeArrays(
        labels,
        directed=bool(document["directed"]),
        features=features,
        similarity=similarity,
        schema=_decode_schema(document.get("schema", {})),
        **columns,
    )
    _validate_edges(edges)
    return edges


def _decode_schema(stored: Document) -> Schema:
    """Return the schema whose tuples JSON has made lists. Its keys are optional."""
    values = {field.name: stored[field.name] for field in fields(Schema) if field.name in stored}
    values = {key: tuple(value) if type(value) is list else value for key, value in values.items()}
    if "where" in values:
        values["where"] = {column: tuple(accepted) for column, accepted in values["where"].items()}
    schema = Schema(**values)
    if schema.endpoints is not None and list(map(type, schema.endpoints)) != [str, str]:
        raise ValueError("its endpoint columns are not two names")
    return schema


def _read_array(archive: ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as member:
        array = np.lib.format.read_array(member)
        member.read()  # a member's checksum is verified only at its end
    return array


def _validate_edges(edges: EdgeArrays) -> None:
    node_count = len(edges.labels)
    x = edges.x
    y = edges.y
    is_right = edges.is_right_node
    row_arrays = [array for array in (x, y, edges.weights, edges.times) if array is not None]
    node_arrays = [x, y, *(nodes for nodes, _ in edges.similarity)]
    is_valid = (
        all(array.shape == (len(x),) and np.isfinite(array).all() for array in row_arrays)
        and all(nodes.dtype == np.uint32 and (nodes < node_count).all() for nodes in node_arrays)
        and all(matrix.shape == 2 * nodes.shape for nodes, matrix in edges.similarity)
        and (edges.weights is None or (edges.weights > 0).all())
        and (edges.features is None or edges.features.categories.shape[:-1] == (node_count,))
    )
    if is_valid and is_right is not None:
        has_sides = is_right.shape == (node_count,) and is_right.dtype == bool
        is_valid = has_sides and not edges.directed and (~is_right[x] & is_right[y]).all()
    if not is_valid:
        raise ValueError("its arrays do not make a graph")
