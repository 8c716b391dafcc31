package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// Scope is the arguments that every diagnostic tool starts with.
type Scope struct {
	Connection string `arg:"connection"`
	Group      string `arg:"group" list:"true" help:"In place of connection; as in query_group"`
	Offset     int    `arg:"offset"`
}

// Diagnosis is the reports of one source or many, as one.
type Diagnosis struct {
	Failures []failure
	// Sources are those that answered.
	Sources  []result.Metadata
	Notes    []string
	NotRun   []notRun
	Findings []finding.Merged
	Items    []diagnose.Item
}

type notRun struct {
	diagnose.NotRun
	Connections []string `json:"connections,omitempty"`
}

type examiner func(*target) (*diagnose.Report, error)

// diagnoseGroup examines each source, and merges what they say.
func (c *Call) diagnoseGroup(ctx context.Context, to spread, examine examiner) (*Diagnosis, error) {
	answers, failures, err := fanOut(ctx, c, to, func(t *target, _ int) (*diagnose.Report, error) { return examine(t) })
	return merge(answers, failures, true), err
}

func merge(answers []visit[*diagnose.Report], failures []failure, labelled bool) *Diagnosis {
	d := &Diagnosis{Failures: failures}
	var findings finding.Merger
	var notes []string
	notedBy := map[string][]string{}
	for _, a := range answers {
		var name string
		var names []string
		if d.Sources = append(d.Sources, a.metadata()); labelled {
			name = a.metadata().Connection
			names = []string{name}
		}
		findings.Add(name, a.value.Findings)
		for _, note := range a.value.Notes {
			if _, seen := notedBy[note]; !seen {
				notes = append(notes, note)
			}
			notedBy[note] = append(notedBy[note], names...)
		}
		for _, n := range a.value.NotRun {
			i := slices.IndexFunc(d.NotRun, func(other notRun) bool { return other.Why == n.Why && slices.Equal(other.Checks, n.Checks) })
			if i < 0 {
				i, d.NotRun = len(d.NotRun), append(d.NotRun, notRun{NotRun: n})
			}
			d.NotRun[i].Connections = append(d.NotRun[i].Connections, names...)
		}
		for _, item := range a.value.Items {
			item.Label().Connection, d.Items = name, append(d.Items, item)
		}
	}
	for _, note := range notes {
		if names := notedBy[note]; len(names) > 0 && len(names) < len(answers) {
			note = strings.Join(names, ", ") + ": " + note
		}
		d.Notes = append(d.Notes, note)
	}
	d.Findings = findings.Ranked()
	slices.SortStableFunc(d.Items, diagnose.ByRank)
	return d
}

// shape says what a diagnostic tool's reply lists.
type shape struct {
	items string // the key of the list; "" if the findings are the list
	most  int    // items, if not all
	rule  string // only its findings
}

// diagnose answers for a connection or a group.
func (c *Call) diagnose(ctx context.Context, scope Scope, database string, s shape, examine examiner) (Reply, error) {
	if (scope.Connection == "") == (scope.Group == "") {
		return Reply{}, errors.New("give either connection or group")
	}
	if scope.Group != "" {
		d, err := c.diagnoseGroup(ctx, spread{group: scope.Group, database: database}, examine)
		if err != nil {
			return Reply{}, err
		}
		return d.reply(scope, s), nil
	}
	return onTarget(func(_ context.Context, t *target, _ *Where) (Reply, error) {
		report, err := examine(t)
		if err != nil {
			return Reply{}, err
		}
		return merge([]visit[*diagnose.Report]{{target: t, value: report}}, nil, false).reply(scope, s), nil
	})(ctx, c, &Where{scope.Connection, database})
}

func (d *Diagnosis) reply(scope Scope, s shape) Reply {
	const share = result.MaxReplyBytes / 8
	var reply struct {
		Failures []failure `json:"failures,omitempty"`
		paging
		Metadata *result.Metadata  `json:"metadata,omitempty"`
		Answered []string          `json:"answered,omitempty"`
		Warning  string            `json:"warning,omitempty"`
		About    []string          `json:"about,omitempty"`
		NotRun   []notRun          `json:"notRun,omitempty"`
		Counts   map[string]int    `json:"counts,omitempty"`
		Findings *[]finding.Merged `json:"findings,omitempty"`
	}
	reply.Failures = fitFailures(d.Failures, share)
	for i, source := range d.Sources {
		if scope.Group == "" {
			reply.Metadata = &d.Sources[i]
		} else {
			reply.Answered, reply.Warning = append(reply.Answered, strings.TrimSuffix(source.Connection+"/"+source.Database, "/")), source.Warning
		}
	}
	reply.Answered, reply.About = fitLines(reply.Answered, share), fitLines(d.Notes, share)
	var more int
	if reply.NotRun, more = result.Page(d.NotRun, 0, share); more > 0 {
		reply.NotRun = append(slices.Clip(reply.NotRun), notRun{NotRun: diagnose.NotRun{Checks: []string{"more"}, Why: "too many to list; ask for one connection"}})
	}
	findings := slices.DeleteFunc(d.Findings, func(f finding.Merged) bool { return s.rule != "" && f.Rule != s.rule })
	if s.items == "" {
		reply.Counts = map[string]int{}
		for _, f := range findings {
			reply.Counts[f.Rule]++
		}
		finding.AdviseOnce(findings[min(scope.Offset, len(findings)):])
		page, paging := pageOf(findings, "findings", scope.Offset, reply)
		reply.Findings, reply.paging = &page, paging
		return Reply{Text: string(result.JSON(reply)), IsError: len(d.Sources) == 0}
	}
	if finding.AdviseOnce(findings); len(findings) > 0 && scope.Offset == 0 {
		worst, _ := result.Page(findings, 0, 2*share)
		if reply.Findings = &worst; len(worst) < len(findings) {
			reply.About = append(reply.About, fmt.Sprintf("%d milder findings are left out.", len(findings)-len(worst)))
		}
	}
	items, paging := pageOf(d.Items[:min(len(d.Items), cmp.Or(s.most, len(d.Items)))], s.items, scope.Offset, reply)
	reply.paging = paging
	head := strings.TrimSuffix(string(result.JSON(reply)), "}")
	return Reply{Text: fmt.Sprintf("%s,%q:%s}", head, s.items, result.JSON(items)), IsError: len(d.Sources) == 0}
}
