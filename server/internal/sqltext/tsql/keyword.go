package tsql

import (
	"strings"
	"unicode"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/sqltext"
)

// reserved words cannot be names unless quoted. The rest of the language's words can.
const reservedWords = `ADD ALL ALTER AND ANY AS ASC AUTHORIZATION BACKUP BEGIN BETWEEN BREAK BROWSE BULK BY
CASCADE CASE CHECK CHECKPOINT CLOSE CLUSTERED COALESCE COLLATE COLUMN COMMIT COMPUTE CONSTRAINT CONTAINS
CONTAINSTABLE CONTINUE CONVERT CREATE CROSS CURRENT CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER
CURSOR DATABASE DBCC DEALLOCATE DECLARE DEFAULT DELETE DENY DESC DISTINCT DISTRIBUTED DOUBLE DROP ELSE END
ERRLVL ESCAPE EXCEPT EXEC EXECUTE EXISTS EXIT EXTERNAL FETCH FILE FILLFACTOR FOR FOREIGN FREETEXT
FREETEXTTABLE FROM FULL FUNCTION GOTO GRANT GROUP HAVING HOLDLOCK IDENTITY IDENTITY_INSERT IDENTITYCOL IF IN
INDEX INNER INSERT INTERSECT INTO IS JOIN KEY KILL LEFT LIKE LINENO MERGE NATIONAL NOCHECK NONCLUSTERED NOT
NULL NULLIF OF OFF OFFSETS ON OPEN OPENDATASOURCE OPENQUERY OPENROWSET OPENXML OPTION OR ORDER OUTER OVER
PERCENT PIVOT PLAN PRIMARY PRINT PROC PROCEDURE PUBLIC RAISERROR READ READTEXT RECONFIGURE REFERENCES
REPLICATION RESTORE RESTRICT RETURN REVERT REVOKE RIGHT ROLLBACK ROWCOUNT ROWGUIDCOL RULE SAVE SCHEMA SELECT
SESSION_USER SET SETUSER SHUTDOWN SOME STATISTICS SYSTEM_USER TABLE TABLESAMPLE TEXTSIZE THEN TO TOP TRAN
TRANSACTION TRIGGER TRUNCATE TRY_CONVERT TSEQUAL UNION UNIQUE UNPIVOT UPDATE UPDATETEXT USE USER VALUES
VARYING VIEW WAITFOR WHEN WHERE WHILE WITH WRITETEXT`

// plainWords are not reserved, but mean something to the guard in the right place.
const plainWords = `AVAILABILITY COLUMNSTORE CONVERSATION DELAY DIALOG DISABLE ENABLE ENDPOINT EVENT FMTONLY
FULLTEXT GET GO HINT IMPLICIT_TRANSACTIONS LOG MASTER MOVE NEXT NOEXEC OBJECT OUTPUT PARSEONLY PROFILE RAND
RECEIVE RENAME RESOURCE SEND SERVER SHOWPLAN_ALL SHOWPLAN_TEXT SHOWPLAN_XML SYMMETRIC TABLOCKX THROW TIME
UPDLOCK USING VALUE XLOCK XML
ISOLATION LEVEL COMMITTED UNCOMMITTED REPEATABLE SNAPSHOT SERIALIZABLE REORGANIZE TRY
ABORT_AFTER_WAIT DEADLOCK_PRIORITY ERRORFILE KEEPIDENTITY PROVIDER PROVIDER_KEY_NAME REPEATABLEREAD
RESUMABLE TABLOCK`

const longestKeyword = len("IMPLICIT_TRANSACTIONS")

var (
	// keywords is indexed by a token's Keyword, without its mark. The first is none.
	keywords = append([]string{""}, strings.Fields(reservedWords+" "+plainWords)...)
	// byShape lists the keywords by first letter and length. Most lists hold one word or none.
	// A letter's index is its code modulo 32, which is the same in either case.
	byShape [32][longestKeyword + 1][]sqltext.Keyword
)

func init() {
	lastReserved := len(strings.Fields(reservedWords))
	for i := 1; i < len(keywords); i++ {
		k := sqltext.Keyword(i)
		if i <= lastReserved {
			k |= sqltext.Reserved
		}
		list := &byShape[keywords[i][0]%32][len(keywords[i])]
		*list = append(*list, k)
	}
}

// spelling is a keyword in upper case, or "" for none.
func spelling(k sqltext.Keyword) string { return keywords[k&^sqltext.Reserved] }

func lookupKeyword(word string) sqltext.Keyword {
	if len(word) < 2 || len(word) > longestKeyword {
		return 0
	}
	for _, k := range byShape[word[0]%32][len(word)] {
		// The second letter rules most words out, and is quicker to compare.
		if name := spelling(k); lower(name[1]) == lower(word[1]) && strings.EqualFold(name, word) {
			return k
		}
	}
	return 0
}

// imitatesKeyword reports whether a word with non-ASCII letters equals a keyword under some
// collation's rules for case or width, as ınsert and ＤＲＯＰ do.
func imitatesKeyword(word string) bool {
	const fullWidthOffset = 'Ａ' - 'A'
	return lookupKeyword(strings.Map(func(r rune) rune {
		if '！' <= r && r <= '～' {
			return r - fullWidthOffset
		}
		return unicode.ToUpper(unicode.ToLower(r))
	}, word)) != 0
}
