package tsql

import "testing"

func TestWhatNoRollbackUndoes(t *testing.T) {
	const wait = "ALTER INDEX i ON t REBUILD WITH (ONLINE = ON (WAIT_AT_LOW_PRIORITY (MAX_DURATION = 1, "
	for _, c := range []struct{ sql, word string }{
		{"SET IDENTITY_INSERT dbo.t ON; INSERT t (id) VALUES (9)", "IDENTITY_INSERT"},
		{"SET IDENTITY_INSERT #t ON; DELETE t", ""},
		{"BULK INSERT t FROM 'a' WITH (KEEPIDENTITY)", "KEEPIDENTITY"},
		{"BULK INSERT t FROM 'a' WITH (ERRORFILE = 'b')", "ERRORFILE"},
		{wait + "ABORT_AFTER_WAIT = BLOCKERS)))", "ABORT_AFTER_WAIT"},
		{wait + "ABORT_AFTER_WAIT = SELF)))", ""},
		{"CREATE INDEX i ON t (a) WITH (ONLINE = ON, RESUMABLE = ON)", "RESUMABLE"},
		{"CREATE INDEX i ON t (a) WITH (RESUMABLE = OFF)", ""},
		{"ALTER INDEX ALL ON dbo.t ABORT", "ALTER"},
		{"ALTER INDEX i ON t PAUSE", "ALTER"},
		{"ALTER INDEX i ON t DISABLE", ""},
		{"ALTER SEQUENCE s RESTART WITH 1", "ALTER"},
		{"CREATE SEQUENCE s", ""},
		{"UPDATE STATISTICS t", "UPDATE"},
		{"UPDATE STATISTICS #t; UPDATE provider SET resumable = 1 FROM provider", ""},
		{"CREATE EXTERNAL TABLE x WITH (LOCATION = 'a') AS SELECT 1 a", "CREATE"},
		{"DROP SYMMETRIC KEY k REMOVE PROVIDER KEY", "PROVIDER"},
		{"UPDATE t SET v = AI_GENERATE_EMBEDDINGS(a USE MODEL m)", "USE"},
		{"SET DEADLOCK_PRIORITY HIGH; DELETE t", "DEADLOCK_PRIORITY"},
		{"EXEC ('DELETE t')", "EXEC"},
	} {
		expectRefusal(t, c.sql, CheckReversible(mustParse(t, c.sql)), c.word)
	}
}

func TestPlanningReachesNoOtherServer(t *testing.T) {
	for _, c := range []struct{ sql, word string }{
		{"SELECT * FROM OPENQUERY(s, 'DELETE t')", "OPENQUERY"},
		{"SELECT * FROM OPENDATASOURCE('a', 'b').d.s.t", "OPENDATASOURCE"},
		{"EXEC ('SELECT * FROM OPEN' + 'QUERY(s, ''x'')')", "OPENQUERY"},
		{"EXEC sp_executesql N'SELECT * FROM OPENROWSET(''a'', ''b'', ''c'')'", "OPENROWSET"},
		{"EXEC ('SET SHOWPLAN_XML OFF')", "SHOWPLAN_XML"},
		{"EXEC (@sql); EXEC sp_executesql N'DELETE t WHERE a = @a', N'@a int', 1; SELECT 'OPENQUERY'", ""},
	} {
		expectRefusal(t, c.sql, CheckPlanOnly(mustParse(t, c.sql)), c.word)
	}
}
