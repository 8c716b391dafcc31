SELECT d.datname AS name, 'ONLINE' AS state, d.datallowconn AND has_database_privilege(d.oid, 'CONNECT') AS accessible,
       d.datistemplate OR d.datname = 'postgres' AS system
FROM pg_database AS d
ORDER BY d.datname;
