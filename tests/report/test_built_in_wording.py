import pytest

from relmine.pipeline.context import Context
from relmine.report.sentences import describe
from relmine.tasks.catalog import find_task
from tests.report.notation import cases, rooted

DRAMA = "Movie -HAS_GENRE> Genre[name=Drama]"

OSCARS = f"""
{DRAMA} & Movie[runtime>=120] <ACTED_IN- Person -NOMINATED> Award[age<=10]
a drama of 120 minutes or more with an actor nominated for an Oscar in the ten years before

{DRAMA} & Movie <ACTED_IN- Person*20
a drama with at least 20 actors

Movie -HAS_GENRE> Genre[name=Comedy] & {DRAMA} & Movie -HAS_GENRE> Genre[name=Romance]
a romantic comedy drama

Movie -HAS_GENRE> Genre[name=Action] & Movie -HAS_GENRE> Genre[name=Talk]
an action film in the genre "Talk"

Movie -HAS_GENRE> Genre*3
a film in at least 3 genres

Movie <ACTED_IN- Person*2 -NOMINATED> Award[won=true]
a film with at least 2 actors who have won an Oscar

Movie <DIRECTED- Person -NOMINATED> Award[won=true,age<=5]
a film with a director who won an Oscar in the five years before

Movie <ACTED_IN- Person -NOMINATED> Award[class=Acting]*4
a film with actors previously nominated for a total of at least 4 acting Oscars

Movie -MADE_BY> Studio[record_hits>=4] & Movie <ACTED_IN- Person -NOMINATED> Award[age<=5]*3
a film made by a studio with at least 4 recently nominated films, and with actors nominated for a total of
at least 3 Oscars in the five years before

Movie -MADE_BY> Studio*3 & Movie <ACTED_IN- Person*5 & Movie <WROTE- Person -NOMINATED> Award[category=SOUND]
a film made by at least 3 studios, with at least 5 actors, and a writer previously nominated for an Oscar in
the category Sound

Movie <DIRECTED- Person[record_total>=6] -NOMINATED> Award*3
a film with directors who each have at least 6 recent films and who were previously nominated for a total of
at least 3 Oscars

Movie -RELATED_TO> Movie -NOMINATED> Award[won=true]
a film related to an earlier film that has won an Oscar

Movie <ACTED_IN- Person*10 & Movie <ACTED_IN- Person*2 -NOMINATED> Award
a film with at least 10 actors, including at least 2 actors previously nominated for an Oscar

m:Movie <DIRECTED- Person -WROTE> @m
a film with a director who also wrote it

Movie -RELATED_TO[kind=follows]> Movie -NOMINATED> Award
a film that follows on from an earlier film previously nominated for an Oscar

Movie <DIRECTED- Person[record_hits>=1]
a film with a director who has a recently nominated film
"""


def schema_of(task):
    return find_task(task, Context()).spec.bag_schema()


@pytest.mark.parametrize(("parts", "sentence"), cases(OSCARS))
def test_oscars(parts, sentence):
    assert describe(rooted(*parts), schema_of("oscars")) == sentence


def test_a_track_record_speaks_of_the_tasks_own_label():
    said = describe(rooted("Movie -MADE_BY> Studio[record_rate>=0.3]"), schema_of("opening-weekend"))
    assert said == "a film made by a studio whose recent films opened big at least 30% of the time"
