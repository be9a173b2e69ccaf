import re

from relmine.db.connection import connect
from relmine.report.script import cypher_script

PARAMS = {
    "records": {"a b": [[-1, 2**53 + 1]], "`": [], "7": [], "null": []},
    "text": 'it\'s "so" \\u0041 \\ ;\n$year // é \U0001f3ac',
    "year": 1980,
    "floats": [2.0, 1e21, -1e-9],
    "flags": [True, None],
}


def test_neo4j_reads_each_parameter_as_it_was(movie_settings):
    *commands, query = cypher_script("RETURN $year", PARAMS).split("\n")
    written = dict(re.fullmatch(r":param (\w+) => (.*);", command).groups() for command in commands)
    with connect(movie_settings) as graph:
        read = {key: graph.read(f"RETURN {literal}")[0][0] for key, literal in written.items()}
    assert read == PARAMS
    assert query == "RETURN $year;"
