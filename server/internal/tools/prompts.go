package tools

// Prompt is a job that a person starts by name. Its text holds each argument as {name}.
type Prompt struct {
	Name, Title string
	Arguments   []string
	Text        string
}

// Prompts is every prompt.
var Prompts = []Prompt{
	{"tune_procedure", "Tune a procedure", []string{"connection", "procedure"}, `Tune the procedure {procedure} on the connection {connection}.
1. get_stored_procedure: read its source and findings.
2. get_top_queries by duration: if its statements are there, give their planId to get_execution_plan. Otherwise plan an EXEC with typical values.
3. audit_indexes on the tables that the costliest operators read, so that you widen an index rather than add its twin.
Then give me at most three changes, the most valuable first, each with its evidence, its SQL and its undo. Change nothing yourself.`},
	{"triage_server", "Triage a slow server", []string{"connection"}, `The server behind the connection {connection} is slow. Find out why.
1. get_activity: blocking, open transactions, memory and waits. If a head blocker explains it, stop and tell me.
2. get_top_queries by regression with since=2h, then by the resource that the waits point to. Give the worst planId to get_execution_plan.
3. check_health, and get_deadlocks if it reports many.
Tell me the likeliest cause with its evidence, what to do now, what to do later, and what could not be checked. Kill and change nothing yourself.`},
	{"check_drift", "Check drift before a release", []string{"source", "target"}, `Before a release, compare the connection {source} (tested) with {target} (to be released to).
1. compare_schemas, through every page.
2. For each table that differs, get_relationships on the target, to see what depends on it.
Sort the differences into those that could lose data or fail, those that only the target has (a release might overwrite them), and the harmless. Name what the login could not see. Change nothing yourself.`},
}
