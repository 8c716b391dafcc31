package sqlserver

// Client is one of the server's sessions that runs something, holds a transaction or blocks another.
type Client struct {
	Session, BlockedBy                                int
	Status, Login, Host, Program, Database, Command   string
	WaitType, WaitResource, Module, PlanID, Statement string
	WaitMS, ElapsedMS, CPUMS, Reads, PercentComplete  float64
	IdleSeconds, TransactionSeconds                   *float64
}

// Grant is a request's memory grant.
type Grant struct {
	Session                                int
	RequestedKB, GrantedKB, UsedKB, WaitMS float64
	Waiting                                bool
}

// TempdbUse is the space that a client holds in tempdb.
type TempdbUse struct {
	Session int
	SizeKB  float64
}

var sessionsProbe = &aProbe{
	Name:   "sessions",
	SQL:    statement("sessions"),
	Into:   func(f *Facts) []any { return []any{&f.Clients} },
	Needs:  serverState,
	Params: map[string]any{"texts": true},
}

var grantsProbe = &aProbe{
	Name:  "grants",
	SQL:   statement("grants"),
	Into:  func(f *Facts) []any { return []any{&f.Grants} },
	Needs: serverState,
}

var tempdbProbe = &aProbe{
	Name:  "tempdb",
	SQL:   statement("tempdb"),
	Into:  func(f *Facts) []any { return []any{&f.TempdbUse} },
	Needs: serverState,
}

var earlierWaitsProbe = &aProbe{
	Name:  "earlier_waits",
	SQL:   statement("waits"),
	Into:  func(f *Facts) []any { return []any{&f.EarlierWaits} },
	Needs: serverState,
}
