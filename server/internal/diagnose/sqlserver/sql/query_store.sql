-- Since 2016
SELECT o.desired_state_desc AS desired, o.actual_state_desc AS actual, o.readonly_reason AS reason,
       o.max_storage_size_mb AS limit_mb, o.interval_length_minutes AS interval_minutes
FROM sys.database_query_store_options AS o;
