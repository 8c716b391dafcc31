-- Approximate row counts: -1 until a table is first analysed.
SELECT c.oid AS id, c.reltuples::bigint AS rows
FROM pg_class AS c
WHERE c.oid BETWEEN @first AND @last AND c.oid >= 16384 AND c.relkind IN ('r', 'p', 'm');
