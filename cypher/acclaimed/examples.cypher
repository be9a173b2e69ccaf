MATCH (film:Movie) WHERE film.year IS NOT NULL
RETURN film AS root, film.id AS id, date({year: film.year}) AS as_of,
       CASE WHEN film.votes >= $min_votes THEN film.rating >= $min_rating END AS label,
       // The ratings are today's, and no film could have known them. So this task has no track records.
       null AS known_at,
       $first_year <= film.year <= $last_year AS selected
