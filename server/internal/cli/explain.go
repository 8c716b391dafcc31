package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/deadlock"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/explain"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/page"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/showplan"
)

type explainCommand struct {
	File    string `arg:"" help:"A .sqlplan or a deadlock graph."`
	Against string `placeholder:"FILE" xor:"output" help:"A second plan: say what changed."`
	HTML    string `placeholder:"OUT" xor:"output" help:"Draw the plan as one self-contained page."`
}

func (c *explainCommand) Run(a *app) error {
	longest, detail := explain.BriefText, showplan.Brief
	if a.JSON {
		longest, detail = explain.WholeText, showplan.Whole
	}
	document, err := explain.File(c.File, longest)
	if err != nil {
		return err
	}
	var text strings.Builder
	var whole any
	switch {
	case c.Against != "":
		changes, err := c.compare(document)
		if err != nil {
			return err
		}
		whole = map[string]any{"changes": changes}
		printChanges(&text, changes)
	case c.HTML != "" && document.Plan == nil:
		return errors.New("--html draws plans, and this is a deadlock graph")
	case c.HTML != "":
		return a.writePage(c.HTML, func(w io.Writer) error { return page.Plan(w, filepath.Base(c.File), document.Plan) })
	case document.Plan != nil:
		digest := document.Plan.Digest(detail)
		whole = digest
		printDigest(&text, digest)
	default:
		findings := []finding.Finding{}
		for _, d := range document.Deadlocks {
			findings = append(findings, d.Findings...)
			printDeadlock(&text, d)
		}
		whole = map[string]any{"findings": findings, "deadlocks": document.Deadlocks}
	}
	if a.JSON {
		_, err = fmt.Fprintf(a.stdout, "%s\n", result.JSON(whole))
	} else {
		_, err = io.WriteString(a.stdout, strings.Map(withoutControls, text.String()))
	}
	return err
}

// withoutControls keeps text from a file from driving the terminal.
func withoutControls(r rune) rune {
	if r != '\n' && unicode.IsControl(r) {
		return ' '
	}
	return r
}

func (c *explainCommand) compare(first *explain.Document) ([]showplan.Change, error) {
	second, err := explain.File(c.Against, explain.BriefText)
	if err != nil {
		return nil, err
	}
	return first.Against(second)
}

func (a *app) writePage(path string, draw func(io.Writer) error) error {
	var content bytes.Buffer
	if err := draw(&content); err != nil {
		return err
	}
	if err := page.Save(path, content.Bytes()); err != nil {
		return err
	}
	_, err := fmt.Fprintln(a.stdout, "Wrote", path)
	return err
}

// printLines prints the lines that have something after their label.
func printLines(w io.Writer, labelsAndLines ...string) {
	for i := 0; i < len(labelsAndLines); i += 2 {
		if labelsAndLines[i+1] != "" {
			fmt.Fprintf(w, "  %s%s\n", labelsAndLines[i], labelsAndLines[i+1])
		}
	}
}

func printFindings(w io.Writer, findings []finding.Finding) {
	for _, f := range findings {
		fmt.Fprintln(w, strings.TrimSpace(fmt.Sprintf("%s %s  %s", strings.ToUpper(f.Severity.String()), f.Rule, f.Where)))
		printLines(w, "", f.Evidence, "", f.Advice, "", f.SQL)
	}
}

func printDigest(w io.Writer, d *showplan.Digest) {
	fmt.Fprintf(w, "An %s plan: %d statement(s), %d operator(s), %d finding(s).\n\n", d.Kind, d.StatementCount, d.OperatorCount, len(d.Findings))
	printFindings(w, d.Findings)
	for _, s := range d.Statements {
		fmt.Fprintf(w, "\nStatement %d: %s\n", s.Number, s.Text)
		printLines(w, "in ", s.Module, "", s.Summary, "", s.Parameters, "", strings.Join(s.Tree, "\n  "))
	}
}

func printChanges(w io.Writer, changes []showplan.Change) {
	if len(changes) == 0 {
		fmt.Fprintln(w, "No difference worth naming.")
	}
	for _, c := range changes {
		fmt.Fprintf(w, "%s\n  %s\n", c.Text, strings.Join(c.Differences, "\n  "))
	}
}

func printDeadlock(w io.Writer, d *deadlock.Deadlock) {
	fmt.Fprintln(w, strings.TrimSpace("Deadlock "+d.Time))
	printLines(w, "victim: ", strings.Join(d.Victims, ", "), "each waits for the next: ", strings.Join(d.Cycles, "; "))
	printFindings(w, d.Findings)
	for _, p := range d.Processes {
		fmt.Fprintf(w, "Session %s (%s; %s)\n", p.Session, p.Client, p.Isolation)
		printLines(w, "holds ", strings.Join(p.Holds, "; "), "wants ", p.Wants, "in ", p.Module, "runs ", p.Statement, "from ", p.Batch)
	}
}
