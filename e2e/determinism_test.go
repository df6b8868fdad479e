package e2e

import (
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestJobsDoNotChangeTheReport(t *testing.T) {
	t.Parallel()
	// Addresses that the server picks and a password that the chart makes up are what could differ.
	w := fixture(t, "drift").add("chart/charts/generator", "random-password/chart")
	report := func(jobs string) string {
		return driftgate(t, w.dir, failed, "check chart --format json --jobs", jobs).stdout.String()
	}
	first := report("1")
	wantText(t, first, "drift-stuck", "unstable-render")
	for _, jobs := range []string{"2", "4"} {
		if diff := udiff.Unified("--jobs 1", "--jobs "+jobs, first, report(jobs)); diff != "" {
			t.Error(diff)
		}
	}
}
