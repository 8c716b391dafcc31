package tools

import (
	"fmt"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/showplan"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// planDigest is how every tool shows a plan.
type planDigest struct {
	result.Notice
	Metadata *result.Metadata `json:"metadata,omitempty"`
	*showplan.Digest
}

// partsFor fills the digest in from a plan: the findings, on the first page only, and then a page of statements.
func (d *planDigest) partsFor(plan *showplan.Plan, offset int) []result.Part {
	const mostStatements = 10
	d.Digest = plan.Digest(showplan.Brief)
	findings := d.Findings
	statements := d.Statements
	d.Findings = findings[:0]
	d.Statements = nil
	if offset > 0 {
		findings = findings[:0]
	}
	showFindings := func(kept []finding.Finding, _ int) { d.Findings = kept }
	showStatements := func(kept []showplan.StatementDigest, _ int) {
		d.Statements = kept
		if next := offset + len(kept); next < len(statements) {
			d.Truncate(fmt.Sprintf("Shows the costliest statements %d to %d of %d; pass offset=%d for more. "+
				"The findings cover all.", offset+1, next, len(statements), next))
		}
		if left := len(findings) - len(d.Findings); left > 0 {
			d.Say(milderFindings(left))
		}
	}
	page := result.From(statements[:min(len(statements), offset+mostStatements)], offset)
	return []result.Part{result.Keep(findings, showFindings).Within(1.0 / 2), result.Keep(page, showStatements)}
}

func milderFindings(left int) string { return fmt.Sprintf("%d milder findings are left out.", left) }
