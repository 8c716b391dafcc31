-- The rows that this session has changed and not yet reported to the statistics, by table. These are the
-- figures of pg_stat_xact_user_tables, without its joins. A partition counts for its root.
SELECT t.oid,
       (SELECT pg_catalog.format('%I.%I', n.nspname, r.relname)
        FROM pg_catalog.pg_class AS r
        JOIN pg_catalog.pg_namespace AS n ON n.oid = r.relnamespace
        WHERE r.oid = COALESCE(pg_catalog.pg_partition_root(t.oid), t.oid)) AS name,
       t.inserted, t.updated, t.deleted
FROM (SELECT c.oid,
             pg_catalog.pg_stat_get_xact_tuples_inserted(c.oid) AS inserted,
             pg_catalog.pg_stat_get_xact_tuples_updated(c.oid) AS updated,
             pg_catalog.pg_stat_get_xact_tuples_deleted(c.oid) AS deleted
      FROM pg_catalog.pg_class AS c
      WHERE c.relkind = 'r' AND c.oid >= 16384) AS t
WHERE t.inserted + t.updated + t.deleted > 0
