-- Enabled jobs, with their last outcome: step 0 is the whole job, status 0 a failure, and the date is yyyymmdd.
SELECT j.name,
       CASE WHEN (j.notify_level_email > 0 AND j.notify_email_operator_id > 0)
              OR (j.notify_level_page > 0 AND j.notify_page_operator_id > 0) THEN 1 ELSE 0 END AS notifies,
       CASE WHEN h.run_status = 0 THEN 1 ELSE 0 END AS failed, h.run_date, LEFT(h.message, 300) AS message
FROM msdb.dbo.sysjobs AS j
LEFT JOIN msdb.dbo.sysjobhistory AS h ON h.instance_id = (
    SELECT MAX(n.instance_id) FROM msdb.dbo.sysjobhistory AS n WHERE n.job_id = j.job_id AND n.step_id = 0)
WHERE j.enabled = 1
ORDER BY j.name;
