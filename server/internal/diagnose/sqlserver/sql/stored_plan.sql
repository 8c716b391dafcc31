-- Since 2016
SELECT p.query_plan AS xml
FROM sys.query_store_plan AS p
WHERE p.plan_id = @id;
