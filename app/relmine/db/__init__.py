"""Neo4j: connecting to a server, and running one of our own."""
