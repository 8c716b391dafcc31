SELECT i.object_id AS id, i.name, TYPE_NAME(i.system_type_id) AS type, i.precision,
       CAST(i.seed_value AS float) AS seed, CAST(i.increment_value AS float) AS step, CAST(i.last_value AS float) AS value
FROM sys.identity_columns AS i
WHERE i.object_id BETWEEN @first AND @last AND i.last_value IS NOT NULL;
