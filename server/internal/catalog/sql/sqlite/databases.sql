-- The one database, which needs no name.
SELECT '' AS name, 1 AS accessible;
