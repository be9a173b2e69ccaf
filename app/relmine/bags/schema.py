"""What a task knows about its bags that the graphs themselves do not say."""

from pydantic import BaseModel, ConfigDict


class Wording(BaseModel):
    """Phrases for sentences. Whatever is missing is worded from the names of types and attributes."""

    model_config = ConfigDict(extra="forbid")


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid")

    # Node type -> the attribute that says what kind of thing it is, such as a genre's name. A condition on
    # it costs nothing against `max_conditions`.
    kinds: dict[str, str] = {}
    # Node types whose identity in the whole graph is worth learning, such as studios.
    identities: list[str] = []
    # The unit of the `age` attribute.
    age_unit: str = "years"
    # The names of the negative and the positive class.
    classes: tuple[str, str] = ("0", "1")
    wording: Wording = Wording()
