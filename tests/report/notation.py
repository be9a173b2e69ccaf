"""Parts written as paths: `c:Customer -PLACED> Order[total>=50]*3; @c <REFERRED- Customer`.

`-T>` and `<T-` are directed edges, `-T-` is an undirected one, and `*3` is a count. The first node is the
root or the anchor, and `@c` returns to a named node.
"""

import re

import pytest

from relmine.structures import Condition, Part, PartEdge, PartNode


def rooted(*texts):
    return tuple(_part(text, rooted=True) for text in texts)


def unrooted(*texts):
    return tuple(_part(text, rooted=False) for text in texts)


def cases(table):
    """Pairs of lines: the parts, separated by &, and then their sentence."""
    blocks = [block.strip().split("\n", 1) for block in table.strip().split("\n\n")]
    return [pytest.param(parts.split(" & "), " ".join(text.split()), id=parts) for parts, text in blocks]


def _part(text, rooted):
    nodes, edges, names, count, directed = [], [], {}, {}, rooted
    for path in text.split(";"):
        tokens, ends = path.split(), []
        for token in tokens[::2]:
            if token.startswith("@"):
                ends.append(names[token[1:]])
                continue
            name, node_type, tests, at_least = re.fullmatch(
                r"(?:(\w+):)?(\w*)\.?(?:\[(.*)])?(?:\*(\d+))?", token
            ).groups()
            names[name] = len(nodes)
            ends.append(len(nodes))
            if at_least:
                count = {"counted": len(nodes), "at_least": int(at_least)}
            nodes.append(PartNode(node_type, _conditions(tests)))
        for token, left, right in zip(tokens[1::2], ends, ends[1:], strict=False):
            start, edge_type, tests, end = re.fullmatch(r"([<-])(\w*)(?:\[(.*)])?([>-])", token).groups()
            directed = (start, end) != ("-", "-")
            source, target = (right, left) if start == "<" else (left, right)
            edges.append(PartEdge(source, target, edge_type, _conditions(tests)))
    return Part(tuple(nodes), tuple(edges), directed, rooted, **count)


def _conditions(text):
    found = re.findall(r"(\w+)([<>]?=)([^,]+)", text or "")
    return tuple(
        Condition(name, op, float(value) if re.fullmatch(r"-?[\d.]+(e-?\d+)?", value) else value)
        for name, op, value in found
    )
