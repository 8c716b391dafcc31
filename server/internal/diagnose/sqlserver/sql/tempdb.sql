-- Pages of 8 KB. A task's pages join its session's only when it ends, so both count.
-- Since 2016 (and the last service packs of 2012 and 2014)
SELECT u.session_id AS session, SUM(u.pages) * 8 AS size_kb
FROM (SELECT s.session_id, s.user_objects_alloc_page_count - s.user_objects_dealloc_page_count - s.user_objects_deferred_dealloc_page_count
                         + s.internal_objects_alloc_page_count - s.internal_objects_dealloc_page_count AS pages
      FROM sys.dm_db_session_space_usage AS s
      UNION ALL
      SELECT t.session_id, t.user_objects_alloc_page_count - t.user_objects_dealloc_page_count
                         + t.internal_objects_alloc_page_count - t.internal_objects_dealloc_page_count
      FROM sys.dm_db_task_space_usage AS t) AS u
GROUP BY u.session_id
HAVING SUM(u.pages) > 0;
