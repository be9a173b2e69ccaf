"""Tasks: Cypher templates that cut labelled bags out of Neo4j, forward in time."""
