package sweepview

import "testing"

func TestEachMetricIsWrittenInItsUnit(t *testing.T) {
	for metric, want := range map[string]string{
		"failed": "0.5", "late": "0.5", "backlog.db.get": "0.5", "cores": "0.5",
		"judged_p99": "500 ms", "recovery": "500 ms", "utilization.db": "50 %", "success.class checkout": "50 %",
	} {
		if got := formatOf(metric)(0.5); got != want {
			t.Errorf("%s: got %q, want %q", metric, got, want)
		}
	}
}
