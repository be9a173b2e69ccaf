// A film's genres, studios, people and earlier related films, and the earlier awards of those people and films.
WITH date(as_of) AS today, [(root)-[:NOMINATED]->(award) | award] AS own_awards
MATCH (root)-[link:HAS_GENRE|MADE_BY|RELATED_TO|ACTED_IN|DIRECTED|PRODUCED|WROTE]-(other)
WHERE type(link) <> 'RELATED_TO' OR (startNode(link) = root AND other.year < today.year)
// A film's own awards can be dated before its year, so the date alone does not keep them out.
RETURN [link] + [
  (other)-[nomination:NOMINATED]->(award) WHERE award.ceremony < today AND NOT award IN own_awards | nomination
] AS relationships
