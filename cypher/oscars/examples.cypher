MATCH (award:Award {category: toUpper($category)})
OPTIONAL MATCH (nominee:Movie)-[:NOMINATED]->(award)
WITH collect(DISTINCT award.year) AS years_awarded,
     collect({film: nominee, year: nominee.year, ceremony: award.ceremony}) AS nominations
CALL () { MATCH (film:Movie) WHERE film.year IS NOT NULL RETURN film.year AS year, collect(film) AS films }
// A film's label is settled at the ceremony for its year, and is unknown while the data lacks that ceremony.
WITH *, CASE WHEN year < 1934 THEN date({year: year + 1, month: 12, day: 31})
             ELSE date({year: year + 1, month: 4, day: 30}) END AS known_at
WITH films, known_at, year IN years_awarded AS settled, date({year: year}) AS as_of,
     $first_year <= year <= $last_year AS selected,
     [it IN nominations WHERE it.year = year | it.film] AS nominees,
     // A few films are nominated years late. Track records must not know that beforehand.
     [it IN nominations WHERE it.year = year AND it.ceremony <= known_at | it.film] AS known_nominees
UNWIND films AS film
RETURN film AS root, film.id AS id, as_of, known_at, selected,
       CASE WHEN film IN nominees THEN true WHEN settled THEN false END AS label,
       CASE WHEN settled THEN film IN known_nominees END AS known_label
