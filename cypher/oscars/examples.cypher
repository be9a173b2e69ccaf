MATCH (award:Award {category: toUpper($category)})
WITH collect(DISTINCT award.year) AS years_awarded
MATCH (film:Movie) WHERE film.year IS NOT NULL
// A film's label is settled at the ceremony for its year, and is unknown while the data lacks that ceremony.
WITH film.year AS year, years_awarded, collect(film) AS films
WITH year, films, year IN years_awarded AS settled, date({year: year}) AS as_of,
     CASE WHEN year < 1934 THEN date({year: year + 1, month: 12, day: 31})
          ELSE date({year: year + 1, month: 4, day: 30}) END AS known_at
UNWIND films AS film
WITH *, [(film)-[:NOMINATED]->(award {category: toUpper($category)}) | award.ceremony] AS ceremonies
RETURN film AS root, film.id AS id, as_of, known_at,
       CASE WHEN ceremonies <> [] THEN true WHEN settled THEN false END AS label,
       // A few films are nominated years late. Track records must not know that beforehand.
       CASE WHEN settled THEN any(ceremony IN ceremonies WHERE ceremony <= known_at) END AS known_label,
       $first_year <= year <= $last_year AS selected
