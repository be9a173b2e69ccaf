"""GraphML: each <graph> is a bag, or one graph of the bag that its `bag` attribute names."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any
from xml.parsers import expat

from relmine.bags.bagset import BagSet
from relmine.bags.builder import BagBuilder
from relmine.bags.columns import number_or_nan
from relmine.bags.labels import label_text
from relmine.bags.limits import MAX_FILE_BYTES, MAX_XML_DEPTH
from relmine.errors import InputError, LimitError

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_NUMBERS = {"int", "integer", "long", "float", "double"}
# Where Neo4j's APOC, TinkerPop and others put a type or a class, when there is no "label".
_LABEL_NAMES = {
    "node": ("label", "labels", "labelv"),
    "edge": ("label", "labele"),
    "graph": ("label", "class", "y", "target"),
}
_BAG_FIELDS = ("label", "as_of", "known_at")


@dataclass
class _Key:
    name: str | None  # None for the drawings of yEd
    type: str
    domain: str
    default: Any = None


@dataclass
class _Graph:
    place: str
    id: str | None
    directed: bool = False
    data: dict[str, Any] = field(default_factory=dict)
    nodes: list[dict[str, Any]] = field(default_factory=list)
    edges: list[dict[str, Any]] = field(default_factory=list)


def read_graphml(files: Iterable[tuple[Path, IO[bytes]]], positive: str | None) -> BagSet:
    graphs: list[_Graph] = []
    fallback_ids: list[str] = []
    for path, file in files:
        found = _Parser(str(path)).parse(file)
        stem = Path(path.name.removesuffix(".gz")).stem
        graphs += found
        fallback_ids += [stem] if len(found) == 1 else [f"{stem}-{n}" for n in range(1, len(found) + 1)]
    # Many tools call the one graph of every file "G".
    own_ids = [graph.data.get("id", graph.id) for graph in graphs]
    usable = None not in own_ids and (len(set(own_ids)) > 1 or len(graphs) == 1)
    bags: dict[object, tuple[dict[str, Any], str]] = {}
    for graph, identifier in zip(graphs, own_ids if usable else fallback_ids, strict=True):
        fields = {name: graph.data[name] for name in _BAG_FIELDS if name in graph.data}
        group = graph.data.get("bag")
        fresh = {"id": identifier if group is None else group, "graphs": [], **fields}
        bag, first = bags.setdefault(object() if group is None else group, (fresh, graph.place))
        for name, value in fields.items():
            if bag.setdefault(name, value) != value:
                raise InputError(f"{graph.place}: the {name} of bag {group!r} differs from that at {first}.")
        bag["graphs"].append(_node_link(graph))
    builder = BagBuilder()
    for bag, place in bags.values():
        builder.add(bag, place)
    return builder.build(positive)


def _node_link(graph: _Graph) -> dict[str, Any]:
    # An id that only counts the nodes becomes that number, so that it is not taken for an identity.
    ids = {node["id"]: n for n, node in enumerate(graph.nodes) if node["id"] in (str(n), f"n{n}")}
    for elements, keys in (graph.nodes, ("id",)), (graph.edges, ("source", "target")):
        for element in elements:
            element.update({key: ids.get(element[key], element[key]) for key in keys})
    root = graph.data.get("root")
    root = root if root is None or isinstance(root, str) else label_text(root)
    return {
        "directed": graph.directed,
        "nodes": graph.nodes,
        "edges": graph.edges,
        "root": ids.get(root, root),
    }


class _Parser:
    def __init__(self, name: str) -> None:
        self._name = name
        self._keys: dict[str, _Key] = {}
        self._graphs: list[_Graph] = []
        # Each open element, with its XML attributes and the data that it has gathered.
        self._open: list[tuple[str, dict[str, str], dict[str, Any]]] = []
        self._text: list[str] = []
        self._node_ids: set[str] = set()
        self._edge_lines: list[int] = []
        self._expat = expat.ParserCreate(namespace_separator=" ")
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._text.append
        self._expat.EntityDeclHandler = self._refuse_entity

    def parse(self, file: IO[bytes]) -> list[_Graph]:
        size, chunk = 0, b"..."
        try:
            while chunk:
                if (size := size + len(chunk := file.read(2**20))) > MAX_FILE_BYTES:
                    raise LimitError(f"{self._name} is larger than {MAX_FILE_BYTES >> 30} GB.")
                self._expat.Parse(chunk, not chunk)
        except expat.ExpatError as error:
            cause = f"this is not XML ({expat.ErrorString(error.code)})" if chunk else "the file is truncated"
            raise InputError(f"{self._name}, line {error.lineno}: {cause}.") from None
        except InputError:
            raise
        except (LookupError, ValueError) as error:  # Expat's word for an encoding that it lacks
            raise InputError(f"{self._name}, line 1: {error}; save the file as UTF-8.") from None
        if not self._graphs:
            raise InputError(f"{self._name} holds no <graph>.")
        return self._graphs

    def _place(self, line: int | None = None) -> str:
        return f"{self._name}, line {line or self._expat.CurrentLineNumber}"

    def _error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(f"{self._place(line)}: {cause}.")

    def _refuse_entity(self, *_: object) -> None:
        raise self._error("GraphML may not declare entities")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._open) >= MAX_XML_DEPTH:
            raise LimitError(f"{self._place()}: elements are nested more than {MAX_XML_DEPTH} deep.")
        parent = self._open[-1][0] if self._open else None
        # What lies inside <data> belongs to some drawing tool.
        tag = "foreign" if parent in ("data", "default", "foreign") else name.rpartition(" ")[2]
        self._open.append((tag, attributes, {}))
        self._text.clear()
        if tag == "key":
            self._keys[self._needed("id")] = _Key(
                None
                if "yfiles.type" in attributes
                else attributes.get("attr.name", attributes["id"]).strip(),
                attributes.get("attr.type", "string").casefold(),
                attributes.get("for", "all"),
            )
        elif tag == "graph" and parent == "graphml":
            self._graphs.append(_Graph(self._place(), attributes.get("id")))
            self._node_ids, self._edge_lines = set(), []
        elif tag in ("graph", "hyperedge") or (tag in ("node", "edge") and parent != "graph"):
            raise self._error(f"a <{tag}> cannot be read here: bags have no nested graphs or hyperedges")

    def _end(self, _: str) -> None:
        tag, attributes, _data = self._open[-1]
        parent = self._open[-2][0] if len(self._open) > 1 else None
        if tag == "default" and parent == "key":
            key = self._keys[self._open[-2][1]["id"]]
            key.default = self._value(key)
        elif tag == "data" and parent:
            # APOC leaves some of its keys undeclared.
            key = self._keys.get(name := self._needed("key")) or _Key(name, "string", "all")
            if key.name is not None:
                self._open[-2][2][key.name] = self._value(key)
        elif tag == "node":
            if (identifier := self._needed("id")) in self._node_ids:
                raise self._error(f"the node id {identifier!r} is repeated")
            self._node_ids.add(identifier)
            self._graphs[-1].nodes.append(self._element({"id": identifier}))
        elif tag == "edge":
            self._add_edge(_BOOLEANS.get(attributes.get("directed", "")))
        elif tag == "graph":
            self._graphs[-1].data = {name.casefold(): value for name, value in self._element({}).items()}
            for edge, line in zip(self._graphs[-1].edges, self._edge_lines, strict=True):
                if missing := {edge["source"], edge["target"]} - self._node_ids:
                    raise self._error(
                        f"the edge is dangling: {min(missing)!r} is not a node of the graph", line
                    )
        self._open.pop()
        self._text.clear()

    def _add_edge(self, directed: bool | None) -> None:
        graph = self._graphs[-1]
        if directed is None:
            directed = self._open[-2][1].get("edgedefault") == "directed"
        if graph.edges and directed != graph.directed:
            raise self._error("the graph mixes directed and undirected edges")
        graph.directed = directed
        graph.edges.append(self._element({end: self._needed(end) for end in ("source", "target")}))
        self._edge_lines.append(self._expat.CurrentLineNumber)

    def _element(self, own: dict[str, str]) -> dict[str, Any]:
        """The open element's data, with the keys' defaults, in node-link form."""
        tag, attributes, data = self._open[-1]
        for key in self._keys.values():
            if key.default is not None and key.name is not None and key.domain in (tag, "all"):
                data.setdefault(key.name, key.default)
        spellings = {name.casefold(): name for name in data}
        for name in _LABEL_NAMES[tag]:
            if name in spellings or name in attributes:
                label = data.pop(spellings[name]) if name in spellings else attributes[name]
                data["label"] = str(label).strip(":").split(":") if name == "labels" else label
                break
        if tag == "node" and "id" in data:
            data.setdefault("entity", data["id"])
        return data | own

    def _needed(self, name: str) -> str:
        tag, attributes, _ = self._open[-1]
        if name not in attributes:
            raise self._error(f"the <{tag}> has no {name!r}")
        return attributes[name]

    def _value(self, key: _Key) -> Any:
        if not (text := "".join(self._text).strip()):
            return None
        if key.type == "boolean":
            if text.casefold() not in _BOOLEANS:
                raise self._error(f"{key.name!r} is {text[:40]!r}, which is neither true nor false")
            return _BOOLEANS[text.casefold()]
        if key.type not in _NUMBERS:
            return text
        if not math.isfinite(number := number_or_nan(text)):
            raise self._error(
                f"{key.name!r} is {text[:40]!r}, not a finite number; leave out a value that is not known"
            )
        return int(text) if text.lstrip("+-").isdecimal() else number
