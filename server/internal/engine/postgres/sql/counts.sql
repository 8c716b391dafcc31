-- The rows that this session has changed and not yet reported to the statistics, by table. These are the
-- figures of pg_stat_xact_user_tables, without its joins. A partition counts for its root. TRUNCATE counts
-- no row, but gives the table a new file, in a new version of its row in pg_class.
SELECT t.oid,
       (SELECT pg_catalog.format('%I.%I', n.nspname, r.relname)
        FROM pg_catalog.pg_class AS r
        JOIN pg_catalog.pg_namespace AS n ON n.oid = r.relnamespace
        WHERE r.oid = COALESCE(pg_catalog.pg_partition_root(t.oid), t.oid)) AS name,
       t.inserted, t.updated, t.deleted, t.new_file
FROM (SELECT c.oid,
             pg_catalog.pg_stat_get_xact_tuples_inserted(c.oid) AS inserted,
             pg_catalog.pg_stat_get_xact_tuples_updated(c.oid) AS updated,
             pg_catalog.pg_stat_get_xact_tuples_deleted(c.oid) AS deleted,
             CASE WHEN pg_catalog.age(c.xmin) <= 0 AND c.relfilenode <> c.oid THEN c.relfilenode END AS new_file
      FROM pg_catalog.pg_class AS c
      WHERE c.relkind = 'r' AND c.oid >= 16384) AS t
WHERE t.inserted + t.updated + t.deleted > 0 OR t.new_file IS NOT NULL
