"""The words that a task or a request chooses for its types and attributes."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


def _one_gap(phrase: str) -> str:
    if phrase.count("{}") != 1:
        raise ValueError("the phrase must hold {} exactly once")
    return phrase


# Words that follow a noun. {} is the gap, and {is|are} agrees with the noun.
Phrase = Annotated[str, AfterValidator(_one_gap)]
Words = Annotated[str, Field(pattern=r"\S")]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid")


class AttributeWording(_Section):
    """How to say a condition on one attribute."""

    # The gap takes a text value, or an amount such as "120 minutes or more".
    phrase: Phrase | None = None
    unit: Words | None = None
    # Whether to write a text value such as NEW YORK as New York.
    title_case: bool = False
    # Here the gap takes the bare amount, such as "120 minutes".
    at_least: Phrase | None = None
    at_most: Phrase | None = None
    # For single text values: a noun in place of the node's, a word before it, or a phrase after it.
    # Where several nouns apply, the one listed first wins.
    nouns: dict[str, Words] = {}
    adjectives: dict[str, Words] = {}
    phrases: dict[str, Words] = {}


class NodeWording(_Section):
    noun: Words | None = None
    # For types that are codes: "C" gives "a C atom".
    label: Words | None = None
    # Whether it takes "who". By default, this is guessed from the noun.
    person: bool | None = None
    # A graph holds just one, so that all the parts of a structure speak of the same node.
    unique: bool = False
    attributes: dict[str, AttributeWording] = {}


class LinkWording(_Section):
    # Said of the source, with the target in the gap; and of the target, with the source in the gap.
    forward: Phrase | None = None
    backward: Phrase | None = None
    # What to call the node in the gap, such as "buyer" for a person.
    source: Words | None = None
    target: Words | None = None
    # In place of `forward` when the target has an age, which then follows: "... in the ten years before".
    dated: Phrase | None = None


class EdgeWording(LinkWording):
    # For types that are codes: "double" gives "a double bond".
    label: Words | None = None
    # The target's nouns and adjectives describe the source, as a category does a product.
    classifies: bool = False
    # Attribute -> text value -> the wording of an edge that has that value, or whose target has.
    cases: dict[str, dict[str, LinkWording]] = {}
    attributes: dict[str, AttributeWording] = {}


class RecordWording(_Section):
    """A track record reads "whose EXAMPLES HIT at least 30% of the time", or "with at least 3 HITS"."""

    examples: Words | None = None
    hit: Words | None = None
    hits: Words | None = None


class Wording(_Section):
    """Phrases for sentences. Whatever is missing is worded from the names of types and attributes."""

    node: Words = "node"
    edge: Words = "edge"
    nodes: dict[str, NodeWording] = {}
    edges: dict[str, EdgeWording] = {}
    record: RecordWording = RecordWording()
    # Singular -> plural, for words that the usual rules get wrong.
    plurals: dict[str, Words] = {}
