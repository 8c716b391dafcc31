package sqlserver

import (
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext/tsql"
)

var settingsProbe = &aProbe{
	Name:  "settings",
	SQL:   statement("settings"),
	Into:  func(f *Facts) []any { return []any{&f.Settings} },
	Needs: serverState,
}

var databasesProbe = &aProbe{
	Name:  "databases",
	SQL:   statement("databases"),
	Into:  func(f *Facts) []any { return []any{&f.Databases} },
	Needs: permission("VIEW ANY DATABASE"),
}

var backupsProbe = &aProbe{
	Name:     "backups",
	SQL:      statement("backups"),
	Into:     func(f *Facts) []any { return []any{&f.Backups} },
	Needs:    permission("SELECT on msdb.dbo.backupset"),
	RuledOut: managedByAzure,
}

var suspectPagesProbe = &aProbe{
	Name:     "suspect_pages",
	SQL:      statement("suspect_pages"),
	Into:     func(f *Facts) []any { return []any{&f.Suspects} },
	Needs:    permission("SELECT on msdb.dbo.suspect_pages"),
	RuledOut: notInAzureDatabase,
}

var replicasProbe = &aProbe{
	Name:     "replicas",
	SQL:      statement("replicas"),
	Into:     func(f *Facts) []any { return []any{&f.Replicas} },
	Needs:    serverState,
	RuledOut: managedByAzure,
}

var dumpsProbe = &aProbe{
	Name:     "dumps",
	SQL:      statement("dumps"),
	Into:     func(f *Facts) []any { return []any{&f.Dumps} },
	Needs:    serverState,
	RuledOut: managedByAzure,
}

var filesProbe = &aProbe{
	Name:     "files",
	SQL:      statement("files"),
	Into:     func(f *Facts) []any { return []any{&f.Files} },
	Needs:    permission("VIEW ANY DEFINITION"),
	RuledOut: either(notInAzureDatabase, definitionsHidden),
	Lacking:  func(f *Facts) string { return because(len(f.Files) == 0, "the server lists no files") },
}

var fileIOProbe = &aProbe{
	Name:  "file_io",
	SQL:   statement("file_io"),
	Into:  func(f *Facts) []any { return []any{&f.FileIO} },
	Needs: serverState,
}

var volumesProbe = &aProbe{
	Name:     "volumes",
	SQL:      statement("volumes"),
	Into:     func(f *Facts) []any { return []any{&f.Volumes} },
	Needs:    serverState,
	RuledOut: either(managedByAzure, definitionsHidden),
}

var logsProbe = &aProbe{
	Name:     "logs",
	SQL:      statement("logs"),
	Into:     func(f *Facts) []any { return []any{&f.Logs} },
	Needs:    serverState,
	RuledOut: either(notInAzureDatabase, before2016),
}

var countersProbe = &aProbe{
	Name:  "counters",
	SQL:   statement("counters"),
	Into:  func(f *Facts) []any { return []any{&f.Counters} },
	Needs: serverState,
	Lacking: func(f *Facts) string {
		return because(len(f.Counters) == 0, "the server's performance counters are off")
	},
}

var jobsProbe = &aProbe{
	Name:     "jobs",
	SQL:      statement("jobs"),
	Into:     func(f *Facts) []any { return []any{&f.Jobs} },
	Needs:    permission("SELECT on msdb.dbo.sysjobs and sysjobhistory"),
	RuledOut: notInAzureDatabase,
}

var sysadminsProbe = &aProbe{
	Name:     "sysadmins",
	SQL:      statement("sysadmins"),
	Into:     func(f *Facts) []any { return []any{&f.Sysadmins} },
	Needs:    permission("VIEW ANY DEFINITION"),
	RuledOut: either(notInAzureDatabase, definitionsHidden),
}

var queryStoresProbe = &aProbe{
	Name:     "query_stores",
	SQL:      statement("query_stores"),
	Into:     func(f *Facts) []any { return []any{&f.Stores} },
	Needs:    permission("VIEW ANY DATABASE"),
	RuledOut: before2016,
}

// storeOptionsProbe asks each database by name, since the view knows only its own.
var storeOptionsProbe = &aProbe{Name: "store_options", ForEach: eachStore}

func eachStore(f *Facts) probes {
	h := newInstance(f)
	var each probes
	for i, store := range f.Stores {
		if !h.shouldRecord(store) || !store.Accessible {
			continue
		}
		name := h.database(store.DatabaseID).Name
		sql := currentStoreProbe.SQL
		if f.Server.Edition != azureDatabase { // there, only the current database is listed, and names have two parts
			sql = strings.Replace(sql, "FROM ", "FROM "+tsql.Quote(name)+".", 1)
		}
		each = append(each, &aProbe{
			Name:  "store_options of " + name,
			SQL:   sql,
			Into:  func(f *Facts) []any { return []any{&f.Stores[i].Options} },
			Needs: databaseState,
		})
	}
	return each
}
