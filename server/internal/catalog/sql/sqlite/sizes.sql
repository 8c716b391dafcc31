-- No row counts are kept.
SELECT 0 AS id WHERE false;
