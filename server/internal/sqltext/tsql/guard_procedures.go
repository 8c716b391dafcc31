package tsql

import (
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// This file knows the system's procedures: which only report, and what to say of the rest.

// HarmlessProcedures are system procedures that only report, whatever their arguments.
var HarmlessProcedures = strings.Fields(`sp_column_privileges sp_columns sp_databases sp_datatype_info
sp_dbfixedrolepermission sp_depends sp_enum_oledb_providers sp_enumerrorlogs sp_fkeys sp_help sp_helpconstraint
sp_helpdb sp_helpdbfixedrole sp_helpdevice sp_helpextendedproc sp_helpfile sp_helpfilegroup sp_helpindex
sp_helplanguage sp_helplinkedsrvlogin sp_helplogins sp_helpntgroup sp_helprole sp_helprolemember sp_helprotect
sp_helpserver sp_helpsort sp_helpsrvrole sp_helpsrvrolemember sp_helpstats sp_helptext sp_helptrigger sp_helpuser
sp_linkedservers sp_lock sp_pkeys sp_readerrorlog sp_server_info sp_special_columns sp_sproc_columns
sp_srvrolepermission sp_statistics sp_stored_procedures sp_table_privileges sp_tables sp_validatelogins sp_who
sp_who2 xp_enum_oledb_providers xp_enumerrorlogs xp_fixeddrives xp_loginconfig xp_msver xp_readerrorlog
xp_sqlagent_enum_jobs`)

// DatabaseProcedures only report too, but belong to one database. Elsewhere the name could be anyone's.
var DatabaseProcedures = map[string][]string{
	"msdb": strings.Fields(`sp_help_alert sp_help_category sp_help_job sp_help_jobactivity sp_help_jobhistory
		sp_help_jobschedule sp_help_jobserver sp_help_jobstep sp_help_notification sp_help_operator
		sp_help_schedule sysmail_help_account_sp sysmail_help_configure_sp sysmail_help_profile_sp
		sysmail_help_status_sp`),
	"rdsadmin": {"rds_read_error_log"},
}

// OneArgumentProcedures report when given at most the named argument, and write with a second.
var OneArgumentProcedures = map[string]string{"sp_configure": "@configname", "sp_spaceused": "@objname"}

// Procedures that run what they are given. Listing one in allowProcedures would let anything
// through, so their refusals never suggest it.
var (
	sqlRunners = strings.Fields(`sp_cursor sp_cursorexecute sp_cursoropen sp_cursorprepare sp_cursorprepexec
		sp_execresultset sp_execute sp_executesql sp_prepare sp_prepexec sp_prepexecrpc sp_sqlexec xp_execresultset`)
	commandRunners = strings.Fields(`commandexecute sp_execute_external_script sp_execute_remote
		sp_invoke_external_rest_endpoint sp_oacreate sp_oagetproperty sp_oamethod sp_oasetproperty sp_send_dbmail
		sp_start_job xp_cmdshell`)
)

// objection says why a procedure may not be called with the arguments at token i, or is "".
func (s *Stream) objection(name sqltext.Name, i int) string {
	procedure := strings.ToLower(name.Object)
	for database, procedures := range DatabaseProcedures {
		if !slices.Contains(procedures, procedure) {
			continue
		}
		if strings.EqualFold(name.Database, database) && inDbo(name) && isASCII(name.Database+name.Object) {
			return ""
		}
		return "is only known to be harmless in " + database + "; call it as " + database + ".dbo." + procedure
	}
	if !isSystem(name) {
		return objectionToUnknown(procedure)
	}
	switch {
	case slices.Contains(HarmlessProcedures, procedure):
		return ""
	case OneArgumentProcedures[procedure] != "":
		return unless(s.hasAtMost(i, OneArgumentProcedures[procedure]), "may write when given more than a name")
	case slices.Contains(PathProcedures, procedure):
		return unless(isLocalPath(s.literalAt(i)), notLocalPath)
	case slices.Contains(RegistryProcedures, procedure):
		return unless(s.readsHarmlessKey(i), notHarmlessKey)
	case procedure == "xp_servicecontrol":
		return unless(strings.EqualFold(s.literalAt(i), "QUERYSTATE"), "may start or stop a service")
	}
	return objectionToUnknown(procedure)
}

func unless(harmless bool, objection string) string {
	if harmless {
		return ""
	}
	return objection
}

func objectionToUnknown(procedure string) string {
	switch {
	case slices.Contains(sqlRunners, procedure):
		return "runs SQL that cannot be checked; give that SQL to sys.sp_executesql as one N'...' literal, " +
			"or send it directly"
	case strings.Contains(procedure, "foreach") || strings.Contains(procedure, "ineachdb"):
		return "pastes names into SQL, so what runs cannot be checked; send that SQL directly for each one " +
			"(query_group takes databases)"
	case slices.Contains(commandRunners, procedure):
		return "runs commands that cannot be checked or rolled back"
	}
	return "would run as a procedure, which may write (the person can list a harmless one in allowProcedures)"
}

// hasAtMost reports whether the arguments at token i are none, or only the named one.
func (s *Stream) hasAtMost(i int, argument string) bool {
	i = s.skipArgumentName(i, argument)
	if t := s.At(i); t.Kind == sqltext.String || t.Kind == sqltext.Variable || t.IsName() {
		i++
	}
	// sp_configure;1 'x', 1 is a numbered call, which statementStart refuses.
	return s.endsCall(i)
}
