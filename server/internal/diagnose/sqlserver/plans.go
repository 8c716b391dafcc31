package sqlserver

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/catalog"
	"github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/probe"
)

var storedPlanProbe = &aProbe{
	Name:  "stored_plan",
	SQL:   statement("stored_plan"),
	Into:  func(f *Facts) []any { return []any{&f.Plan} },
	Needs: databaseState,
}

var cachedPlanProbe = &aProbe{
	Name:  "cached_plan",
	SQL:   statement("cached_plan"),
	Into:  func(f *Facts) []any { return []any{&f.Plan} },
	Needs: serverState,
}

func storedPlanID(id int64) string { return fmt.Sprint("store:", id) }

func cachedPlanID(hash string) string {
	if strings.Trim(hash, "0") == "" {
		return ""
	}
	return "cache:" + hash
}

// planProbe is nil if the id is of neither form.
func planProbe(id string) *aProbe {
	switch kind, key, _ := strings.Cut(id, ":"); kind {
	case "store":
		if planNumber, err := strconv.ParseInt(key, 10, 64); err == nil {
			return storedPlanProbe.With(map[string]any{"id": planNumber})
		}
	case "cache":
		if hash, err := hex.DecodeString(key); err == nil && len(hash) == 8 {
			return cachedPlanProbe.With(map[string]any{"id": hash})
		}
	}
	return nil
}

// StoredPlan returns the XML of a plan by the id that TopQueries or Activity gave.
func StoredPlan(ctx context.Context, reader catalog.Reader, id string) (string, error) {
	p := planProbe(id)
	if p == nil {
		return "", errors.New("planId must be one from get_top_queries or get_activity, such as store:42")
	}
	f := &Facts{Grantee: reader.Grantee}
	probe.Gather(ctx, reader, f, p)
	if why := p.Missing(f); why != "" {
		return "", errors.New("cannot read the plan: " + why)
	}
	if f.Plan.XML == "" {
		return "", errors.New("that plan is gone, or belongs to another database. " +
			"Pass its statement as sql for a new estimate")
	}
	return f.Plan.XML, nil
}
