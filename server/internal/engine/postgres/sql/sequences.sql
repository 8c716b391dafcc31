-- The sequences that this transaction has used. nextval and setval keep their lock until it ends.
-- One that it has made or restarted is left out, since a rollback does undo that.
SELECT pg_catalog.format('%I.%I', n.nspname, c.relname) AS name,
       CASE WHEN pg_catalog.has_sequence_privilege(c.oid, 'SELECT, USAGE')
            THEN pg_catalog.pg_sequence_last_value(c.oid) END AS last_value
FROM pg_catalog.pg_locks AS l
JOIN pg_catalog.pg_class AS c ON c.oid = l.relation
JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
WHERE l.pid = pg_catalog.pg_backend_pid() AND l.mode = 'RowExclusiveLock' AND c.relkind = 'S'
  AND pg_catalog.age(c.xmin) NOT BETWEEN -1000000 AND 0
ORDER BY name
LIMIT 11
