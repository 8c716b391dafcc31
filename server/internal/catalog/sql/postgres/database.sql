-- Every login sees the whole catalog. Columns that follow the database name this collation.
SELECT 'default' AS collation, true AS sees_all;
