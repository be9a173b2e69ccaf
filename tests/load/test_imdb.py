"""The built-in mappings, on made-up files that have the quirks of the real ones."""

from relmine.db.connection import connect
from tests.load.shop import everything_in

IMDB = {
    "title.basics.tsv": """
        tconst|titleType|primaryTitle|originalTitle|isAdult|startYear|endYear|runtimeMinutes|genres
        tt1|movie|"Quoted" start|x|0|1927|\\N|90|Drama,War
        tt2|movie|Undated|x|0|\\N|\\N|\\N|\\N
        tt3|tvSeries|A series|x|0|1990|1995|30|Comedy
        tt4|movie|Adult|x|1|1990|\\N|70|Adult""",
    "title.principals.tsv": """
        tconst|ordering|nconst|category|job|characters
        tt1|1|nm1|actress|\\N|["A"]
        tt1|2|nm1|actress|\\N|["B"]
        tt1|3|nm2|producer|producer|\\N
        tt1|4|nm3|composer|\\N|\\N
        tt3|1|nm3|actor|\\N|\\N""",
    "title.crew.tsv": """
        tconst|directors|writers
        tt1|nm2,nm9|\\N""",
    "name.basics.tsv": """
        nconst|primaryName|birthYear|deathYear|primaryProfession|knownForTitles
        nm1|Ann|\\N|\\N|\\N|\\N
        nm2|Bob|\\N|\\N|\\N|\\N
        nm3|Cy|\\N|\\N|\\N|\\N""",
    "oscars.csv": """
        Ceremony|Year|Class|CanonicalCategory|Film|FilmId|Nominees|NomineeIds|Winner|Detail|Note
        1|1927/28|Acting|ACTRESS|\\"Quoted\\" start|tt1+tt7|Ann+Co|nm1,?+co5|True
        9|1936|Title|BEST PICTURE|Undated|tt2""",
}


def values(graph, query):
    return sorted(tuple(record) for record in graph.read(query))


def test_imdb_keeps_films_and_the_papers_credits(load, empty_graph, tmp_path):
    for name, text in IMDB.items():
        lines = [line.strip().replace("|", "\t").replace("+", "|") for line in text.strip().splitlines()]
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    result = load("imdb", folder=str(tmp_path))
    assert result.tables[0].skipped == {"not a film": 1, "an adult title": 1}
    assert not result.warnings
    assert values(empty_graph, "MATCH (m:Movie) RETURN m.id, m.title, m.year, m.runtime") == [
        ("tt1", '"Quoted" start', 1927, 90),
        ("tt2", "Undated", None, None),
    ]
    assert values(empty_graph, "MATCH (p:Person)-[r]->(:Movie) RETURN p.id, p.name, type(r)") == [
        ("nm1", "Ann", "ACTED_IN"),
        ("nm2", "Bob", "DIRECTED"),
        ("nm2", "Bob", "PRODUCED"),
        ("nm9", None, "DIRECTED"),
    ]
    assert values(empty_graph, "MATCH (n)-->(a:Award) RETURN n.id, a.year, toString(a.ceremony), a.won") == [
        ("nm1", 1928, "1929-12-31", True),
        ("tt1", 1928, "1929-12-31", True),
        ("tt2", 1936, "1937-04-30", False),
    ]


def test_import_and_update_make_the_same_graph(load, empty_graph, movie_folder, movie_settings):
    assert load("imdb", folder=str(movie_folder)).method == "update"
    indexes = "SHOW INDEXES YIELD name, state"
    with connect(movie_settings) as imported:
        assert everything_in(imported) == everything_in(empty_graph)
        assert values(imported, indexes) == values(empty_graph, indexes)


def test_mutagenesis(load, empty_graph, tmp_path):
    tables = {
        "molecule": ("molecule_id,ind1,inda,logp,lumo,mutagenic", "m1,1,0,2.125,-1.500,yes"),
        "atom": ("atom_id,molecule_id,element,atype,charge", "a1,m1,c,22,-0.125\na2,m1,n,38,0.750"),
        "bond": ("atom1_id,atom2_id,btype", "a1,a2,7"),
    }
    for name, (header, rows) in tables.items():
        (tmp_path / f"{name}.csv").write_text(f"{header}\nvarchar,integer\nprimary key,\n{rows}\n")
    load("mutagenesis", folder=str(tmp_path))
    query = (
        "MATCH (m)-[:HAS_ATOM]->(a)-[r:BOND]->(b) RETURN m.mutagenic, m.logp, a.charge, r.btype, b.element"
    )
    assert values(empty_graph, query) == [(True, 2.125, -0.125, "7", "n")]
