package shared

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/VictoriaMetrics/metrics"

	"github.com/sqlfleet/mcp-sqlserver/server/internal/audit"
)

type meters struct{ *metrics.Set }

func newMeters() *meters {
	metrics.ExposeMetadata(true)
	return &meters{metrics.NewSet()}
}

var latencyBuckets = []float64{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60}

func (m *meters) called(r audit.Record) {
	tool := `{tool="` + r.Tool + `"}`
	count := func(name string, happened bool) {
		if counter := m.GetOrCreateCounter("mssql_mcp_" + name + "_total" + tool); happened {
			counter.Inc()
		}
	}
	count("calls", true)
	count("errors", r.Outcome == audit.Failed || r.Outcome == audit.Unknown)
	count("refusals", r.Verdict == audit.Refused)
	count("truncations", r.Truncated)
	m.GetOrCreatePrometheusHistogramExt("mssql_mcp_call_duration_seconds"+tool, latencyBuckets).Update(r.Millis / 1000)
}

func (m *meters) rejected(status int) {
	m.GetOrCreateCounter(fmt.Sprintf(`mssql_mcp_http_rejections_total{status="%d"}`, status)).Inc()
}

// writeMetrics names only the pools that the token reaches.
func (s *server) writeMetrics(w http.ResponseWriter, _ *http.Request, c *caller) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	s.metrics.WritePrometheus(w)
	metrics.WriteGaugeUint64(w, "mssql_mcp_running_calls", uint64(s.calls.inUse()))
	fmt.Fprintln(w, "# TYPE mssql_mcp_pool_sessions gauge")
	c.view.Current().Sessions(func(connection string, busy, idle int) {
		const line = "mssql_mcp_pool_sessions{connection=\"%s\",state=\"%s\"} %d\n"
		fmt.Fprintf(w, line+line, escape.Replace(connection), "busy", busy, escape.Replace(connection), "idle", idle)
	})
	metrics.WriteProcessMetrics(w)
}
