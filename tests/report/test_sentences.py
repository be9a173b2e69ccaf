import doctest

import pytest

from relmine.bags.schema import Schema
from relmine.report import english, sentences
from relmine.report.sentences import describe
from relmine.structures import Condition, Part, PartEdge, PartNode
from relmine.wording import Wording
from tests.report.notation import cases, rooted, unrooted

SHOP = Schema(kinds={"Category": "name", "Ticket": "topic"}, age_unit="days", classes=("stayed", "churned"))
MOLECULES = Schema(wording=Wording(node="atom", edge="bond"))
RING = "a:C -aromatic- b:C -aromatic- C -aromatic- C -aromatic- C -aromatic- C -aromatic- @a"


ROOTED = """
Customer[plan=basic] & Customer -PLACED> Order[age<=30]*3 & Customer -OPENED> Ticket[topic=billing]
a customer whose plan is "basic", and who placed at least 3 orders in the 30 days before and opened a
"billing" ticket

Customer -PLACED> Order -CONTAINS> Product*5
a customer who placed orders that contain a total of at least 5 products

Customer -PLACED> o:Order*2 -CONTAINS> Product; @o -CONTAINS> Product
a customer who placed at least 2 orders that each contain at least 2 products

Customer -PLACED> o:Order -CONTAINS> Product*3; @o -CONTAINS> Product[price>=100]
a customer who placed an order that contains both a product X and another product with a price of 100 or
more, where at least 3 different products can be X

Customer -BOUGHT[age<=7]> Product -IN_CATEGORY> Category[name=Toys]
a customer who bought a product (in the seven days before) in the category "Toys"

Customer -BOUGHT[quantity>=3]> Product
a customer who bought a product (where the quantity is 3 or more)

c:Customer -KNOWS> Customer*4 -KNOWS> @c
a customer who knows at least 4 other customers who also know the first customer

c:Paper <WROTE- Person -REVIEWED> @c
a paper written by a person who also reviewed it

c:Customer -USES> Device <USES- Customer[is_blocked=true] -REFERRED> @c
a customer who uses a device used by another customer who is blocked and who referred the first customer

Customer -PLACED> o:Order -CONTAINS> Product -MENTIONED_IN> Review -ABOUT> @o
a customer who placed an order that contains a product mentioned in a review about that same order

c:Account -PAID> @c & Account[balance>=10] & Account[balance<=50000]
an account that has a balance of 10 to 50,000 and paid itself

Customer -PLACED> o:Order -CONTAINS> Product -MADE_BY> Brand; @o -SHIPPED_TO> Address -LOCATED_IN> City
a customer who placed an order that contains a product (made by a brand) and was shipped to an address
located in a city

Customer -BOUGHT_FROM> Shop[record_rate>=0.07]
a customer who bought from a shop whose earlier customers were labelled "churned" at least 7% of the time

Customer -LIVES_IN> City[record_hits<=0] & Customer -HAS_MANAGER> Employee[record_total>=5]
a customer who lives in a city with no earlier customers that were labelled "churned", and whose manager is
an employee who has at least 5 earlier customers

Company <WORKS_AT- Person*10
a company at which at least 10 people work

Union <MEMBER_OF- Person
a union of which a person is a member

BankAccount[login_count>=3,size_kg<=2.5,has_card=false]
a bank account without a card, with at least 3 logins and a size of 2.5 kg or less

Customer -RAISED> Ticket[priority=high] & Customer <REFERRED- Customer & Customer -LIVES_IN> City
a customer who was referred by another customer, and who lives in a city and raised a ticket whose priority
is "high"

Customer[age<=30] & Customer -PLACED> Order[age<=30,total>=50]*2
a customer who was first seen in the 30 days before and who placed at least 2 orders with a total of 50 or
more in the 30 days before

Customer[days_since_signup>=30,tenure_in_months<=4]
a customer with at least 30 days since signup and a tenure of 4 months or less

Account -TRANSFER[amount>=1000,age<=3]> Account*5 & Account <OWNS- Person
an account owned by a person, with transfers to at least 5 other accounts in the three days before (where
the amount is 1000 or more)

Payment -FROM> Account & Payment -TO> Merchant[name=Acme]
a payment from an account, and to a merchant named "Acme"

Paper -AUTHOR> Person & Paper -PUBLISHED_IN> Journal[topics=logic]
a paper whose author is a person, and which was published in a journal whose topics include "logic"

User -FOLLOW> User & User -LIKES> Post -TAGGED> Topic
a user who follows another user and likes a post tagged with a topic

Order -customer_id> Customer -HAS_SSN> SSN
an order with a customer with an SSN node

Patient -HAD> Visit[age>=14]*3
a patient who had at least 3 visits 14 or more days before

Show <WATCHING- Person
a show which a person is watching

Account -USES> Device[record_total>=3]*2
an account that uses at least 2 devices that each have at least 3 earlier accounts

Account -USES> Device[record_rate<=0] & Account -OPENED_AT> Branch[record_rate<=0.2]
an account that uses a device none of whose earlier accounts were labelled "churned", and was opened at a
branch whose earlier accounts were labelled "churned" about 20% of the time or less

Molecule[logp>=3] -HAS_ATOM> Atom -BOND> Atom
a molecule with a logp of 3 or more and an atom with a bond to another atom

Customer -OPENED> Ticket*3 & Customer -OPENED> Ticket[topic=billing]*2
a customer who opened at least 3 tickets, including at least 2 "billing" tickets

Customer -OPENED> Ticket[age<=7]*3 & Customer -OPENED> Ticket[topic=billing]
a customer who opened at least 3 tickets in the seven days before, and a "billing" ticket

Customer -OPENED> Ticket*3 & Customer -OPENED> Ticket[age<=7] & Customer -LIVES_IN> City
a customer who lives in a city and opened at least 3 tickets, including a ticket in the seven days before

Host <T9- Host
a host with a T9 edge from another host
"""

UNROOTED = """
Person -WROTE> Paper & Venue
a person who wrote a paper; plus a venue

Paper -wrote- Person*2
a paper written by at least 2 people

Drug -targets- Protein
a drug with a "targets" edge to a protein

0 -- 1 -- 2*3
chains of three nodes (types 0, 1, 2) that lead from one node to at least 3 others

0 -- 1 -- 1*3 -- 2
chains of three nodes (types 0, 1, 1) that lead from one node to at least 3 others, each with a type-2 node
on the last node

0 -- 1*2 -- 2 -- 3
a type-0 node linked to at least 2 type-1 nodes each linked to a type-2 node linked to a type-3 node

0 -- 1*20
a type-0 node linked to at least 20 type-1 nodes

c:0 -- 1; @c -- 1; @c -- 1; @c -- 2
a type-0 node linked to three type-1 nodes and a type-2 node

.[f1>=3,f12<=-20]
a node with f1 at 3 or more and f12 at -20 or less

2 -- 2 -- 1 -- 0 & 3 -- 2
a chain of four nodes (types 0, 1, 2, 2); plus a type-3 node linked to a type-2 node (they may overlap)
"""

CHEMISTRY = f"""
O -double- N -single- O
an N atom with a double bond to an O atom and a single bond to another O atom

C -single- H*3
a C atom with single bonds to at least 3 H atoms

O -double- N -single- C -aromatic- C
a chain of four atoms (C\u2013C\u2013N\u2013O) joined in turn by aromatic, single and double bonds

C -aromatic- C -aromatic- C -aromatic- C*4
chains of four C atoms joined by aromatic bonds that lead from one atom to at least 4 others

N -single- c:C -aromatic- C*2 -single- O; @c -aromatic- C
chains of three atoms (N\u2013C\u2013C) joined in turn by single and aromatic bonds that lead from one atom
to at least 2 others, each with an aromatic bond from the middle atom to another C atom, and a single bond
from the last atom to an O atom

{RING}; @a -single- n:N -double- O; @n -double- O
a ring of six C atoms joined by aromatic bonds, with a single bond from the first atom to an N atom, and
double bonds from the N atom to two O atoms

{RING}; @a -aromatic- C -aromatic- C -aromatic- C -aromatic- C -aromatic- @b
a ring of six C atoms with a path from the first atom to the second atom through four C atoms, all joined by
aromatic bonds
"""


@pytest.mark.parametrize(("parts", "sentence"), cases(ROOTED))
def test_rooted_with_no_wording(parts, sentence):
    assert describe(rooted(*parts), SHOP) == sentence


@pytest.mark.parametrize(("parts", "sentence"), cases(UNROOTED))
def test_unrooted_with_no_wording(parts, sentence):
    assert describe(unrooted(*parts), Schema()) == sentence


@pytest.mark.parametrize(("parts", "sentence"), cases(CHEMISTRY))
def test_molecules(parts, sentence):
    assert describe(unrooted(*parts), MOLECULES) == sentence


def test_the_example_in_the_docstring():
    assert doctest.testmod(sentences) == (0, 5)


def test_parts_speak_of_one_node_only_if_the_graph_has_just_one():
    structure = unrooted("Row[f1>=3]", "Row[f2<=1]")
    unique = Schema(wording={"nodes": {"Row": {"unique": True}}})
    assert describe(structure, unique) == "a row with f1 at 3 or more and f2 at 1 or less"
    assert describe(structure, Schema()).count("a row") == 2


def test_age_is_an_ordinary_attribute_unless_a_task_computed_it():
    assert describe(rooted("Person[age<=30]"), Schema()) == "a person with an age of 30 or less"


def test_wording_agrees_with_its_noun():
    wording = {
        "nodes": {"Cactus": {"attributes": {"cost": {"at_most": "that {costs|cost} up to {}", "unit": "€"}}}},
        "edges": {"HAS": {"forward": "that stocks {}"}},
        "plurals": {"cactus": "cacti"},
    }
    said = [describe(rooted(f"Shop -HAS> Cactus[cost<=5]{k}"), Schema(wording=wording)) for k in ("", "*2")]
    assert said == [
        "a shop that stocks a cactus that costs up to €5",
        "a shop that stocks at least 2 cacti that cost up to €5",
    ]


def test_braces_in_the_data_stay_text():
    text = "{} {is|are} {0}"
    node = PartNode("Note", (Condition("body", "=", text),))
    part = Part((PartNode("Desk"), node), (PartEdge(0, 1, "{a|b}"),), directed=True, rooted=True)
    schema = Schema(wording={"nodes": {"Note": {"attributes": {"body": {"phrase": "saying {}"}}}}})
    assert describe((part,), schema) == f"a desk with a {{a|b}} edge to a note saying {text}"


@pytest.mark.parametrize(
    "name", ["", " ", "_", "___", "-", ":", "Is", "HAS_", "of", "顧客", "É", "a\nb", "S"]
)
def test_any_name_can_be_a_type_or_an_attribute(name):
    for value, op in [(2.0, ">="), ("true", "="), (name, "=")]:
        tests = (Condition(name, op, value),)
        for ends in (0, 1), (1, 0):
            edge = PartEdge(*ends, name, tests)
            part = Part((PartNode(name, tests),) * 2, (edge,), True, True, counted=1, at_least=7)
            assert "at least 7 " in describe((part,), Schema())


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (120.0, "120"),
        (1234.5678, "1234.5678"),
        (1 / 3, "0.3333…"),
        (0.30000001192092896, "0.3"),
        (1e300, "1e+300"),
        (2e6, "2,000,000"),
        (-0.0, "0"),
        (1e-9, "1e-9"),
    ],
)
def test_a_threshold_is_never_rounded(value, text):
    assert english.number(value) == text


@pytest.mark.parametrize(
    "phrase",
    ["an actor", "a user", "an hour", "an N atom", "a Cl atom", "an SMS", "an 8 ball", "an unpaid bill"],
)
def test_the_article_follows_the_sound(phrase):
    assert english.indefinite(phrase.split(" ", 1)[1]) == phrase
