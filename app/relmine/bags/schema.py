"""What a task knows about its bags that the graphs themselves do not say."""

from pydantic import BaseModel, ConfigDict

from relmine.wording import Wording

# The attributes that a task computes.
AGE = "age"
RECORD_HITS, RECORD_TOTAL, RECORD_RATE = RECORD_ATTRIBUTES = ("record_hits", "record_total", "record_rate")


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid")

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
    # Nobody said which of them is the positive one, and their names do not.
    positive_assumed: bool = False
    wording: Wording = Wording()
