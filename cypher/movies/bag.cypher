// A film's genres, studios and people.
MATCH (root)-[link:HAS_GENRE|MADE_BY|ACTED_IN|DIRECTED|PRODUCED|WROTE]-()
RETURN link AS relationships
UNION ALL
// Their earlier awards. A film's own can be dated before its year, so the date alone does not keep them out.
MATCH (root)<-[:ACTED_IN|DIRECTED|PRODUCED|WROTE]-()-[nomination:NOMINATED]->(award)
WHERE award.ceremony < date(as_of) AND NOT (root)-[:NOMINATED]->(award)
RETURN nomination AS relationships
UNION ALL
// Earlier related films, and their awards.
MATCH (root)-[link:RELATED_TO]->(film) WHERE film.year < as_of.year
OPTIONAL MATCH (film)-[nomination:NOMINATED]->(award)
WHERE award.ceremony < date(as_of) AND NOT (root)-[:NOMINATED]->(award)
RETURN [link, nomination] AS relationships
