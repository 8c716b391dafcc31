SELECT 1 AS sees_all;
