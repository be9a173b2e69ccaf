"""The words that English grammar treats specially."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


PREPOSITIONS = _set(
    "about after against at before by for from in into near of on over through to under via with"
)

# Nouns that take "who".
PEOPLE = _set("""
    actor actress agent applicant artist author borrower buyer child client colleague customer director
    doctor driver employee friend guest manager member nurse officer owner parent passenger patient person
    physician player producer researcher reviewer seller shopper student subscriber teacher user visitor
    worker writer
""")

PLURALS = {
    "analysis": "analyses", "child": "children", "cookie": "cookies", "diagnosis": "diagnoses",
    "leaf": "leaves", "life": "lives", "man": "men", "mouse": "mice", "movie": "movies", "news": "news",
    "person": "people", "series": "series", "shelf": "shelves", "species": "species", "staff": "staff",
    "status": "statuses", "vertex": "vertices", "woman": "women",
}  # fmt: skip

# Present, past and participle.
IRREGULAR_VERBS = [
    tuple(forms.split("/"))
    for forms in _set("""
        bear/bore/born build/built/built buy/bought/bought drive/drove/driven give/gave/given go/went/gone
        have/had/had hold/held/held know/knew/known lead/led/led leave/left/left lend/lent/lent
        lose/lost/lost make/made/made meet/met/met pay/paid/paid read/read/read run/ran/run see/saw/seen
        sell/sold/sold send/sent/sent speak/spoke/spoken spend/spent/spent take/took/taken
        teach/taught/taught win/won/won write/wrote/written
    """)
]

# Before a preposition these are active ("worked at"), where most verbs are passive ("located in").
INTRANSITIVE_VERBS = _set("""
    acted appeared applied arrived belonged clicked collaborated commented competed complained contributed
    enrolled graduated interacted invested listened lived logged moved occurred participated performed
    played replied responded signed starred stayed studied subscribed talked traveled travelled voted worked
""")

# These are active between people or peers ("bought from"), and passive of goods ("sent to").
DEALING_VERBS = _set("borrowed bought lent ordered paid purchased received rented sent sold transferred")

# Names leave out the "with" that these need.
VERBS_BEFORE_WITH = _set("collaborated collaborates interacted interacts labeled labelled tagged")

# Names often give these with no ending: FOLLOW for FOLLOWS.
BARE_VERBS = _set("buy cite click contain follow include know like own rate sell use view visit watch")

# Before a preposition these take "is": "is similar to".
PREDICATES = _set("adjacent close compatible eligible equal friends next responsible similar")

# These name a state ("is located in"), where most participles name an event ("was shipped to").
LASTING_VERBS = _set("""
    affiliated associated based connected contained employed followed held included known liked linked
    located managed marked married named owned related secured tagged titled used
""")

# These bring their object into being, so its date is theirs: "placed an order in the week before".
MAKING_VERBS = _set("""
    authored booked created filed had issued logged made opened placed posted published raised started
    submitted wrote
""")

# Edges with these names are things, and not verbs: "a bond to".
LINK_NOUNS = _set("""
    arc bond call citation connection contact dependency edge email flight flow friendship interaction link
    message payment reference relation relationship road route tie transaction transfer
""")

TIME_UNITS = _set("seconds minutes hours days weeks months years")
UNITS = TIME_UNITS | _set("percent kg km cm mm ms bytes")
CURRENCIES = _set("usd eur gbp")
