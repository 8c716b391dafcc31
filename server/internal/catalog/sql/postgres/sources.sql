-- Sources; synonyms, of which there are none; and the state of triggers.
SELECT c.oid AS id, 'CREATE VIEW ' || quote_ident(c.relname) || E' AS\n' || pg_get_viewdef(c.oid) AS definition
FROM pg_class AS c WHERE c.oid BETWEEN @first AND @last AND c.oid >= 16384 AND c.relkind IN ('v', 'm')
UNION ALL
SELECT p.oid, pg_get_functiondef(p.oid) FROM pg_proc AS p WHERE p.oid BETWEEN @first AND @last AND p.oid >= 16384 AND p.prokind IN ('f', 'p')
UNION ALL
SELECT t.oid, pg_get_triggerdef(t.oid) FROM pg_trigger AS t WHERE t.oid BETWEEN @first AND @last AND NOT t.tgisinternal;

SELECT 0 AS id WHERE false;

SELECT t.oid AS id, t.tgenabled = 'D' AS disabled
FROM pg_trigger AS t
WHERE t.oid BETWEEN @first AND @last AND NOT t.tgisinternal;
