"""What a task knows about its bags that the graphs themselves do not say."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

# The attributes that a task computes.
AGE = "age"
RECORD_ATTRIBUTES = ("record_hits", "record_total", "record_rate")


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
    # In place of `forward` when only the target's age is given. The gap takes "in the ten years before".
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
    """A track record reads "of whose EXAMPLES 30% or more HIT"."""

    examples: Words | None = None
    hit: Words | None = None


class Wording(_Section):
    """Phrases for sentences. Whatever is missing is worded from the names of types and attributes."""

    node: Words = "node"
    edge: Words = "edge"
    nodes: dict[str, NodeWording] = {}
    edges: dict[str, EdgeWording] = {}
    record: RecordWording = RecordWording()
    # Singular -> plural, for words that the usual rules get wrong.
    plurals: dict[str, Words] = {}


class Schema(_Section):
    # Node type -> the attribute that says what kind of thing it is, such as a category's name. A condition
    # on it costs nothing against `max_conditions`.
    kinds: dict[str, str] = {}
    # Node types whose identity in the whole graph is worth learning, such as suppliers.
    identities: list[str] = []
    # The unit of the `age` that a task gives dated elements. Without it, `age` is an ordinary attribute.
    age_unit: str | None = None
    # How far back track records look, in that unit, if there is a limit.
    record_window: int | None = None
    # The names of the negative and the positive class.
    classes: tuple[str, str] = ("0", "1")
    wording: Wording = Wording()
