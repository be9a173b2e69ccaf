"""An outline as one noun with its clauses.

A clause belongs to the nearest noun before it. To keep that true, short clauses come first, the head's
own clauses are set off by commas, and brackets close any other clause that more text follows.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations

from relmine.bags.schema import Schema
from relmine.report import attributes, english, nouns
from relmine.report.bounds import Bounds, merged
from relmine.report.english import Gap, Subject
from relmine.report.joining import Clause, joined
from relmine.report.links import default_link, makes_its_target
from relmine.report.outline import Place, Step
from relmine.structures import Condition
from relmine.wording import LinkWording

_NAMING_ATTRIBUTES = ("name", "title")


@dataclass
class _Part:
    """What the sentence has said of one part. Nodes of different parts may be the same object."""

    top: Place
    said: Counter[str] = field(default_factory=Counter)


def tell(tops: Sequence[Place], schema: Schema, rooted: bool) -> str:
    """One phrase for parts that share their head."""
    return _Teller(tops, schema, rooted).sentence()


class _Teller:
    def __init__(self, tops: Sequence[Place], schema: Schema, rooted: bool) -> None:
        self.schema, self.rooted, self.tops = schema, rooted, tops
        conditions = tuple(condition for top in tops for condition in top.conditions)
        self.head = Place(tops[0].type, conditions, [step for top in tops for step in top.steps])
        self.head_noun = nouns.node_noun(self.head.type, schema)
        self.parts: dict[Place, _Part] = {}
        for top in tops:
            self.parts |= dict.fromkeys([top, *top.below()], _Part(top, Counter([self.head_noun])))
        self.names: dict[Place, str] = {}
        self.tags: dict[Place, str] = {}

    def sentence(self) -> str:
        noun, conditions, steps = self._name(self.head, self.head_noun, keep_noun=False)
        subject = nouns.subject(self.head.type, self.schema)
        own, clauses = self._clauses(self.head, conditions, steps, subject, depth=0)
        text = " ".join([self._determined(self.head, noun, conditions, self.head_noun), *own])
        if clauses:
            text += f" {joined(clauses, subject, head=True)}"
        counts = [
            f"at least {place.choices} different {self._plural(self.names[place])} can be {tag}"
            for place, tag in self.tags.items()
            if place.choices
        ]
        return f"{text}, where {english.listing(counts)}" if counts else text

    def _plural(self, noun: str) -> str:
        return english.plural(noun, self.schema.wording.plurals)

    def _name(self, place: Place, noun: str, keep_noun: bool) -> tuple[str, list[Condition], list[Step]]:
        """The noun with whatever it can absorb, and the conditions and steps that are left to tell."""
        conditions, steps = list(dict.fromkeys(place.conditions)), list(place.steps)
        own = {c: trait for c in conditions if (trait := nouns.trait_of(c, place.type, self.schema))}
        linked = {step: trait for step in steps if (trait := self._classifier(step))}
        noun, said = nouns.name_by_traits(noun, [*own.values(), *linked.values()], keep_noun)
        absorbed = [source for source, flag in zip([*own, *linked], said, strict=True) if flag]
        conditions = [condition for condition in conditions if condition not in absorbed]
        kind = self._kind(place, conditions)
        if kind and (kind.attribute.lower() not in _NAMING_ATTRIBUTES or place.at_least > 1 or place.spread):
            conditions.remove(kind)
            noun = f'"{kind.value}" {noun}'
        return noun, conditions, [step for step in steps if step not in absorbed]

    def _kind(self, place: Place, conditions: Sequence[Condition]) -> Condition | None:
        """The condition that says what kind of thing this is, unless the task has words for it."""
        for condition in conditions:
            if condition.attribute == self.schema.kinds.get(place.type) and isinstance(condition.value, str):
                trait = nouns.trait_of(condition, place.type, self.schema)
                if not trait or not (trait.wording.phrase or trait.value in trait.wording.phrases):
                    return condition
        return None

    def _classifier(self, step: Step) -> nouns.Trait | None:
        leaf = step.to
        bare = not (step.back or step.edge.conditions or leaf.steps or leaf.choices) and leaf.at_least == 1
        classifies = nouns.edge_wording(step.edge.type, self.schema).classifies and step.outgoing is not False
        if bare and classifies and len(leaf.conditions) == 1:
            return nouns.trait_of(leaf.conditions[0], leaf.type, self.schema)
        return None

    def _determined(self, place: Place, noun: str, conditions: Sequence[Condition], role: str) -> str:
        """The noun after its article or its count."""
        again = False
        if part := self.parts.get(place):
            again = part.said[role] > 0
            part.said[role] += 1
        self.names[place] = role
        many = f"{'other ' if again else ''}{self._plural(noun)}"
        if place.spread:
            return many
        if place.at_least > 1:
            if not place.counted and not self.rooted:
                return f"{english.count_word(place.at_least)} {many}"
            total = place.counted and part and any(other.spread for other in part.top.below())
            return f"{'a total of ' if total else ''}at least {english.number(place.at_least)} {many}"
        if kind := self._kind(place, conditions):
            text = f'the {noun} "{kind.value}"'
        else:
            text = f"another {noun}" if again else english.indefinite(noun)
        if part and (place.choices or (place in part.top.returns() and self._has_namesake(place))):
            self.tags[place] = _tag(len(self.tags))
            text += f" {self.tags[place]}"
        return text

    def _has_namesake(self, place: Place) -> bool:
        top = self.parts[place].top
        return any(other is not place and other.type == place.type for other in (top, *top.below()))

    def _clauses(
        self,
        place: Place,
        conditions: Sequence[Condition],
        steps: Sequence[Step],
        subject: Subject,
        depth: int,
    ) -> tuple[list[str], list[Clause]]:
        """The phrases that cling to the noun ("of 120 minutes"), and then the others."""
        kind = self._kind(place, conditions)
        phrases = attributes.node_phrases(
            [condition for condition in conditions if condition != kind],
            nouns.node_wording(place.type, self.schema).attributes,
            self.schema,
            subject,
            example=self.head_noun if self.rooted else "example",
        )
        own = [phrase for phrase in phrases if phrase.startswith(("of ", "from "))][:1]
        clauses = [Clause(phrase) for phrase in phrases if phrase not in own]
        ordered = sorted(steps, key=_length)
        # Telling a step may take conditions off its node, so see first which steps have none.
        inclusions = [pair for pair in permutations(ordered, 2) if depth == 0 and _includes(*pair)]
        told = {
            step: self._step(place, step, subject, depth, enclose=depth > 0 and step is not ordered[-1])
            for step in ordered
        }
        return own, clauses + self._merged(told, inclusions)

    def _merged(self, told: dict[Step, Clause], inclusions: list[tuple[Step, Step]]) -> list[Clause]:
        """Without "including", "at least 3 orders, and a large order" would seem to be four."""
        for whole, some in inclusions:
            if whole in told and some in told:
                outer, inner = told[whole], told[some]
                apart = self.parts[whole.to] is not self.parts[some.to]
                if apart and outer.lead and outer.lead == inner.lead and not outer.open:
                    text = f"{outer.text}, including {inner.text.removeprefix(inner.lead)}"
                    told[some] = Clause(text, True, outer.lead)
                    del told[whole]
        return list(told.values())

    def _step(self, place: Place, step: Step, near: Subject, depth: int, enclose: bool) -> Clause:
        far = step.to
        far_end = nouns.subject(far.type, self.schema, not step.back and (far.at_least > 1 or far.spread))
        wording, edge_conditions = self._link_wording(step)
        edge_attributes = nouns.edge_wording(step.edge.type, self.schema).attributes
        phrases, asides = attributes.edge_phrases(edge_conditions, edge_attributes, self.schema)
        template = wording.backward if step.outgoing is False else wording.forward
        dates = wording.dated or (not template and makes_its_target(step.edge.type, self.schema))
        if dates and step.outgoing and not (step.back or phrases) and (age := self._take_age(far)):
            template = wording.dated
            phrases.append(attributes.when(age, self.schema))
        if template:
            gap = near.gap(template)
        else:
            gap = default_link(step.edge.type, near, far_end, step.outgoing, self.schema)
        if near.many and (far_end.many or step.outgoing is None) and not (far.counted or far.spread):
            gap = _each(gap)
        role = wording.source if step.outgoing is False else wording.target

        if step.back:
            text = self._reference(place, far, depth)
            if role and not template:
                text += f" as {role}"
            if depth == 1 and far is not place and gap.before.startswith(("who ", "that ")):
                gap = _also(gap)
            return Clause(_with_edge_conditions(gap, text, phrases, asides))

        noun, conditions, steps = self._name(far, role or far_end.noun, keep_noun=role is not None)
        text = self._determined(far, noun, conditions, role or far_end.noun)
        own, clauses = self._clauses(far, conditions, steps, far_end, depth + 1)
        tail = " ".join([*own, joined(clauses, far_end, head=False)] if clauses else own)
        if tail and (gap.after or (enclose and clauses)):
            text, tail = f"{text} ({tail})", ""
        elif tail and (steps or asides):
            # At the end, the edge's conditions would seem to belong to a later edge or noun.
            text, phrases, asides = f"{text}{_aside(phrases, asides)}", [], []
        text = _with_edge_conditions(gap, f"{text} {tail}" if tail else text, phrases, asides)
        return Clause(text, bool(tail), gap.before * (not gap.after))

    def _link_wording(self, step: Step) -> tuple[LinkWording, list[Condition]]:
        """The words for an edge, and the conditions on it that they do not say.

        A condition on its target that they do say is taken off the target.
        """
        wording = nouns.edge_wording(step.edge.type, self.schema)
        conditions, backward = list(step.edge.conditions), step.outgoing is False
        for condition in (*conditions, *(() if backward or step.back else step.to.conditions)):
            case = wording.cases.get(condition.attribute, {}).get(str(condition.value))
            if case and ((case.backward or case.source) if backward else (case.forward or case.target)):
                if condition in conditions:
                    conditions.remove(condition)
                else:
                    step.to.conditions = tuple(other for other in step.to.conditions if other != condition)
                changes = {"dated": None} | case.model_dump(exclude_none=True)
                return wording.model_copy(update=changes), conditions
        return wording, conditions

    def _take_age(self, place: Place) -> Bounds | None:
        """Take a node's age off it, to be said as the time of its edge."""
        ages = [c for c in place.conditions if attributes.is_age(c.attribute, self.schema)]
        tests = list(merged(ages))
        worded = ages and ages[0].attribute in nouns.node_wording(place.type, self.schema).attributes
        if worded or len(tests) != 1 or not isinstance(tests[0], Bounds):
            return None
        place.conditions = tuple(condition for condition in place.conditions if condition not in ages)
        return tests[0]

    def _reference(self, place: Place, earlier: Place, depth: int) -> str:
        person = nouns.is_person(earlier.type, self.schema)
        if earlier is place or (depth == 0 and earlier in self.tops):
            return "themselves" if person else "itself"
        if earlier in self.tags:
            return self.tags[earlier]
        if earlier not in self.tops:
            return f"that same {self.names[earlier]}"
        if depth == 1 and not person:
            return "it"
        return f"{'the first' if self._has_namesake(earlier) else 'that same'} {self.head_noun}"


def _tag(position: int) -> str:
    return "XYZ"[position] if position < 3 else f"X{position + 1}"


def _length(step: Step) -> tuple[int, int]:
    if step.back:
        return 0, 0
    places = [step.to, *step.to.below()]
    return sum(len(place.steps) for place in places), sum(len(place.conditions) for place in places)


def _includes(whole: Step, some: Step) -> bool:
    """Whether one step counts all the neighbours of a kind, and the other leads to some of them."""
    far = whole.to
    counts_all = far.at_least > 1 and not (far.conditions or far.steps or whole.edge.conditions)
    alike = (whole.edge.type, whole.outgoing, far.type) == (some.edge.type, some.outgoing, some.to.type)
    return counts_all and alike and not (whole.back or some.back)


def _each(gap: Gap) -> Gap:
    first, _, rest = gap.before.partition(" ")
    return Gap(f"{first} each {rest}" if first in ("who", "that") else f"each {gap.before}", gap.after)


def _also(gap: Gap) -> Gap:
    pronoun, verb, *rest = gap.before.split(" ")
    middle = [verb, "also"] if verb in ("is", "are", "was", "were") else ["also", verb]
    return Gap(" ".join([pronoun, *middle, *rest]), gap.after)


def _with_edge_conditions(gap: Gap, noun: str, phrases: list[str], asides: list[str]) -> str:
    return " ".join([gap.around(noun), *phrases]) + _aside([], asides)


def _aside(phrases: list[str], asides: list[str]) -> str:
    said = [*phrases, f"where {english.listing(asides)}"] if asides else phrases
    return f" ({', '.join(said)})" if said else ""
