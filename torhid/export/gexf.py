"""The network as GEXF, for Gephi."""

import re
from pathlib import Path
from typing import Any

import networkx as nx

# XML 1.0 has no way to write these characters, and one of them spoils the whole file.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_gexf(graph: "nx.DiGraph[str]", path: Path) -> None:
    """Write a network with its weights and its nodes' facts. The same network gives the same bytes."""
    plain: nx.DiGraph[str] = nx.DiGraph()
    plain.add_nodes_from((_value(node), _facts(facts)) for node, facts in graph.nodes(data=True))
    plain.add_edges_from(
        (_value(one), _value(other), _facts(facts)) for one, other, facts in graph.edges(data=True)
    )
    writer = nx.readwrite.gexf.GEXFWriter()
    meta = writer.xml.find("meta")
    meta.attrib.clear()
    description = meta.makeelement("description", {})
    origin = "invented posts" if graph.graph.get("invented") else "posts"
    description.text = f"Terms of {origin}. Weight: {graph.graph.get('weight_means', 'see the method')}."
    meta.append(description)
    writer.add_graph(plain)
    with path.open("wb") as file:
        writer.write(file)


def _facts(facts: dict[str, Any]) -> dict[str, Any]:
    return {name: _value(value) for name, value in facts.items() if value is not None}


def _value(value: Any) -> Any:
    if isinstance(value, str):
        return _NOT_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", value)
    return value
