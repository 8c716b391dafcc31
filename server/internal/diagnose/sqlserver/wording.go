package sqlserver

import "github.com/sqlfleet/mcp-sqlserver/server/internal/diagnose/finding"

// Short names for what nearly every check uses.
var (
	number    = finding.Number
	kilobytes = finding.Kilobytes
	millis    = finding.Millis
	percent   = finding.Percent
)

const (
	info     = finding.Info
	warning  = finding.Warning
	critical = finding.Critical
)

func days(n float64) string { return finding.Millis(n * 86_400_000) }

// gradeFrom is Warning, or Critical if the value reaches the threshold.
func gradeFrom(value, threshold float64) finding.Severity {
	if value >= threshold {
		return critical
	}
	return warning
}

// gradeBelow is Warning, or Critical if the value is down to the threshold.
func gradeBelow(value, threshold float64) finding.Severity { return gradeFrom(-value, -threshold) }
