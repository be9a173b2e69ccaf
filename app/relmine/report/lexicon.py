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
        hold/held/held know/knew/known lead/led/led leave/left/left lend/lent/lent lose/lost/lost
        make/made/made meet/met/met pay/paid/paid read/read/read run/ran/run see/saw/seen sell/sold/sold
        send/sent/sent speak/spoke/spoken spend/spent/spent take/took/taken teach/taught/taught win/won/won
        write/wrote/written
    """)
]

# Before a preposition these are active ("worked at"), where most verbs are passive ("located in").
INTRANSITIVE_VERBS = _set("""
    acted appeared applied arrived belonged clicked collaborated commented competed complained contributed
    enrolled graduated interacted invested listened lived logged moved occurred participated performed played
    replied responded signed starred stayed studied subscribed talked traveled travelled voted worked
""")

# These are active between people or peers ("bought from"), and passive of goods ("sent to").
DEALING_VERBS = _set("borrowed bought lent ordered paid purchased received rented sent sold transferred")

# Before a preposition these take "is": "is similar to".
PREDICATES = _set("adjacent close compatible eligible equal friends next responsible similar")

UNITS = _set("seconds minutes hours days weeks months years percent kg km cm mm ms bytes")
CURRENCIES = _set("usd eur gbp")
