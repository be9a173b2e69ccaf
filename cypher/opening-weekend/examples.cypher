MATCH (base:PriceIndex {year: $dollars_of})
MATCH (film:Movie) WHERE film.year IS NOT NULL
WITH base, film.year AS year, collect(film) AS films
OPTIONAL MATCH (prices:PriceIndex {year: year})
WITH year, films, base.cpi / prices.cpi AS inflation,
     date({year: year}) AS as_of, date({year: year, month: 12, day: 31}) AS year_end
UNWIND films AS film
OPTIONAL MATCH (film)-[:RELEASED]->(release)
WITH *, release.date + duration({days: 3}) AS weekend_over
// A missing opening is unknown, not low, so its label is null.
RETURN film AS root, film.id AS id, as_of,
       release.opening_weekend_usd * inflation >= $threshold_usd AS label,
       CASE WHEN weekend_over > year_end THEN weekend_over ELSE year_end END AS known_at,
       $first_year <= year <= $last_year AS selected
