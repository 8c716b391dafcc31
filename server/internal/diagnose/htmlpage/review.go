package htmlpage

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// Review is a page of findings about some servers, for their owner.
type Review struct {
	Title    string
	Time     time.Time
	Sources  []result.Metadata
	Sections []Section
}

// Section is one kind of findings, with what could not be checked.
type Section struct {
	Title       string
	Findings    []finding.Merged
	Notes, Gaps []string
}

// Write draws the review.
func (r *Review) Write(w io.Writer) error { return render(w, "review.tmpl", r) }

// Count is the number of findings of a severity, on one connection or on all.
func (r *Review) Count(severity, connection string) (n int) {
	for _, section := range r.Sections {
		for _, f := range section.Findings {
			if f.Severity.String() == severity && (connection == "" || slices.Contains(f.Connections, connection)) {
				n++
			}
		}
	}
	return n
}

// Topic is the findings of one rule, the worst first.
type Topic struct {
	finding.Finding
	Cases []finding.Merged
}

// Topics groups the findings by rule.
func (s Section) Topics() (topics []*Topic) {
	byRule := map[string]*Topic{}
	for _, f := range s.Findings {
		if byRule[f.Rule] == nil {
			byRule[f.Rule] = &Topic{Finding: f.Finding}
			topics = append(topics, byRule[f.Rule])
		}
		byRule[f.Rule].Cases = append(byRule[f.Rule].Cases, f)
	}
	slices.SortStableFunc(topics, func(a, b *Topic) int { return cmp.Compare(b.Severity, a.Severity) })
	return topics
}
