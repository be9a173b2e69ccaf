"""Which steps a bag takes from its root, and where it stops because the next node is a hub."""

from dataclasses import dataclass, field

from relmine.tasks.draft.survey import Step, Survey

# A kind is a hub if most of its relationships of one type belong to nodes that have more than this many.
_CROWDED = 20
# In another kind that bags share, a single node is a hub if it has more than this many.
HUB_DEGREE = 50
# For a node that seems to belong to one bag alone, such as a customer's own account.
OWN_DEGREE = 1000


@dataclass
class Walk:
    # For each distance from the root: its steps, each with the most neighbours that it may lead to.
    levels: list[dict[Step, int | None]] = field(default_factory=list)
    hubs: list[Step] = field(default_factory=list)
    # The kinds reached, and whether a node of each tends to be in several bags.
    recurs: dict[str, bool] = field(default_factory=dict)
    # The types of the relationships among those kinds.
    types: list[str] = field(default_factory=list)


def walk(survey: Survey, depth: int) -> Walk:
    found = Walk(recurs={survey.root: False})
    # The kinds at the present distance, with the steps that lead back, and those of them that bags share.
    ways_back: dict[str, list[Step]] = {survey.root: []}
    shared: set[str] = set()
    for distance in range(depth):
        level: dict[Step, int | None] = {}
        for kind, back in ways_back.items():
            for step in survey.steps(kind):
                if distance == 0 or step.degree(1) == 1:
                    if back != [step]:
                        level[step] = None
                elif kind not in shared and step not in back:
                    level[step] = OWN_DEGREE
                elif step.degree(0.25) <= _CROWDED:
                    level[step] = HUB_DEGREE
                elif step not in found.hubs:
                    found.hubs.append(step)
        if not level:
            break
        found.levels.append(level)
        ways_back, shared_before, shared = {}, shared, set()
        for step in level:
            back = [other for other in survey.steps(step.end) if _is_reverse(other, step)]
            ways_back.setdefault(step.end, []).extend(back)
            sharing = max((other.degree(0.5) for other in back), default=1)
            found.recurs[step.end] = found.recurs.get(step.end, False) or sharing > 1
            if step.start in shared_before or sharing > 2:
                shared.add(step.end)
    found.recurs = {kind: found.recurs[kind] for kind in survey.order if kind in found.recurs}
    among = (step for kind in found.recurs for step in survey.steps(kind) if step.end in found.recurs)
    found.types = sorted({step.type for step in among})
    return found


def _is_reverse(one: Step, other: Step) -> bool:
    return (one.end, one.type, one.outgoing) == (other.start, other.type, not other.outgoing)
