package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/result"
)

// Scope is the arguments that every diagnostic tool starts with.
type Scope struct {
	Connection     string  `arg:"connection"`
	Group          string  `arg:"group" list:"true" help:"In place of connection; as in query_group"`
	Offset         int     `arg:"offset"`
	TimeoutSeconds float64 `arg:"timeoutSeconds" min:"0.001" help:"Default 50"`
}

// timeout is zero unless the caller gave one.
func (s Scope) timeout() time.Duration {
	const aDay = 24 * 60 * 60
	return time.Duration(min(s.TimeoutSeconds, aDay) * float64(time.Second))
}

// Diagnosis is what one source or many answered.
type Diagnosis struct {
	diagnose.Merged
	Failures []failure
	// Sources are those that answered.
	Sources []result.Metadata
}

type examiner func(context.Context, *target) (*diagnose.Diagnosis, error)

// diagnoseGroup examines each source, and merges what they say.
func (c *Call) diagnoseGroup(ctx context.Context, to spread, examine examiner) (*Diagnosis, error) {
	answers, failures, err := fanOut(ctx, c, to, func(t *target, _ int) (*diagnose.Diagnosis, error) {
		return examine(ctx, t)
	})
	d := &Diagnosis{Failures: failures}
	var labelled []diagnose.Labelled
	for _, answer := range answers {
		source := answer.metadata()
		d.Sources = append(d.Sources, source)
		labelled = append(labelled, diagnose.Labelled{Connection: source.Connection, Diagnosis: answer.value})
	}
	d.Merged = diagnose.Merge(labelled)
	return d, err
}

// shape says what a diagnostic tool's reply lists.
type shape struct {
	items string // the key of the list; "" if the findings are the list
	most  int    // items, if not all
}

// diagnose answers for a connection or a group.
func (c *Call) diagnose(ctx context.Context, scope Scope, database string, s shape, examine examiner) (Reply, error) {
	if (scope.Connection == "") == (scope.Group == "") {
		return Reply{}, errors.New("give either connection or group")
	}
	ctx, cancel := diagnose.WithDeadline(ctx, scope.timeout())
	defer cancel()
	timed := func(ctx context.Context, t *target) (*diagnose.Diagnosis, error) {
		t.timeout = scope.timeout()
		return examine(ctx, t)
	}
	if scope.Group != "" {
		d, err := c.diagnoseGroup(ctx, spread{group: scope.Group, database: database}, timed)
		if err != nil {
			return Reply{}, err
		}
		return d.reply(scope, s), nil
	}
	return onTarget(func(ctx context.Context, t *target, _ *Where) (Reply, error) {
		only, err := timed(ctx, t)
		if err != nil {
			return Reply{}, err
		}
		d := &Diagnosis{Merged: diagnose.Merge([]diagnose.Labelled{{Diagnosis: only}})}
		d.Sources = []result.Metadata{t.metadata()}
		return d.reply(scope, s), nil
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
		NotRun   []diagnose.NotRun `json:"notRun,omitempty"`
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
		reply.NotRun = append(slices.Clip(reply.NotRun), diagnose.NotRun{Checks: []string{"more"}, Why: "too many to list; ask for one connection"})
	}
	findings := d.Findings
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
