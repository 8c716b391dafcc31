package tsql

import (
	"slices"
	"testing"
)

// FuzzGuard asks an independent parser about everything that the guard passes, as it is and as the
// text or the parameter list of dynamic SQL.
func FuzzGuard(f *testing.F) {
	cases := guardCases(f)
	for _, sql := range slices.Concat(cases.Allow, cases.Refuse) {
		f.Add(sql)
	}
	f.Add("@a int, @b decimal(9, 2) OUTPUT")
	var j judge
	f.Fuzz(func(t *testing.T, sql string) {
		if _, err := Parse(sql); err != nil || len(sql) > 2000 {
			return
		}
		j.checkPassed(t, sql)
		j.checkPassed(t, "EXEC sp_executesql N'SELECT 1', "+Literal(sql))
		for _, dynamic := range asDynamicSQL(sql) {
			if passes(dynamic) && !passes(sql) {
				t.Fatalf("%q is refused, but %q passes", sql, dynamic)
			}
			j.checkPassed(t, dynamic)
		}
	})
}

func (j *judge) checkPassed(t *testing.T, sql string) {
	script := mustParse(t, sql)
	_ = CheckPlanOnly(script) // these must only not panic
	if CheckReversible(script) == nil {
		_, _ = SingleModification(script)
	}
	if Guard(script, nil).Refusal != nil {
		return
	}
	for _, batch := range script.Batches {
		if !passes(batch.InTransaction("PRINT 1; ")) {
			t.Fatalf("%q does not pass as it is sent", sql)
		}
		if write := j.findWrite(t, batch.InTransaction("")); write != "" {
			t.Fatalf("the guard passed %q, in which teesql finds %s", sql, write)
		}
	}
}
