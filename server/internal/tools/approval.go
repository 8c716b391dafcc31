package tools

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/config"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/engine"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// maxShownSQL is more than anybody reads in a dialog. Longer SQL is not shown in part.
const maxShownSQL = 100_000

// Question asks the person to allow a write. A handler returns it as its error.
type Question struct {
	Text string
	// Subject identifies exactly what would run, and where.
	Subject string
}

func (*Question) Error() string { return "not run: it was not approved" }

// subjectOf identifies a write by where it would go and what it would do, so that an approval
// does not survive a change to either.
func (t *target) subjectOf(request engine.Request) string {
	entry := t.pool.Entry()
	sum := sha256.Sum256(result.JSON([]any{
		entry.Name, entry.Address, cmp.Or(request.Database, entry.Database), entry.Login.Domain, entry.Login.User,
		request.SQL, request.DryRun, request.ExpectRows,
	}))
	return string(sum[:])
}

// questionOr turns the need for an approval into a Question, if the client can ask. Any other error
// is returned as it is.
func (t *target) questionOr(err error, request engine.Request) error {
	needed, needsApproval := errors.AsType[*engine.NeedsApproval](err)
	if !needsApproval || !t.CanAsk {
		return err
	}
	if len(request.SQL) > maxShownSQL {
		return errors.New("not run: the person must see a write before it runs, and this SQL is over 100 KB. " +
			"Send it in parts")
	}
	return &Question{Text: describeWrite(t.pool.Entry(), request, needed.Preview), Subject: t.subjectOf(request)}
}

func describeWrite(entry *config.Entry, request engine.Request, preview engine.Preview) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Allow this SQL, which may change data?\n\nConnection: %s", entry.Name)
	if entry.Group != "" {
		fmt.Fprintf(&text, " (%s)", entry.Group)
	}
	databases := cmp.Or(request.Database, entry.Database, "the login's default")
	if len(preview.OtherDatabases) > 0 {
		databases = strings.Join(preview.OtherDatabases, ", ") + "; it starts in " + databases
	}
	// A name must not be able to add a line of its own.
	fmt.Fprintf(&text, "\nServer: %s\nDatabase: %s\n", entry.Server, oneLine.Replace(databases))
	for _, warning := range preview.Warnings {
		fmt.Fprintf(&text, "Warning: %s\n", warning)
	}
	if request.DryRun {
		text.WriteString("Dry run: it will be rolled back.\n")
	} else if request.ExpectRows != nil {
		fmt.Fprintf(&text, "It will be committed only if it affects %d rows, "+
			"not counting what keys and triggers change.\n", *request.ExpectRows)
	}
	fmt.Fprintf(&text, "SQL (%d lines):\n\n%s", 1+strings.Count(strings.TrimSpace(request.SQL), "\n"), request.SQL)
	return visible(text.String())
}

var oneLine = strings.NewReplacer("\n", "<U+000A>", "\r", "<U+000D>")

// visible spells out the characters that could hide or reorder text on the person's screen.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case r == '\r':
			shown.WriteByte('\n')
		case r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&shown, "<%U>", r)
		default:
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
