package report_test

import (
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/report"
	"github.com/driftgate/driftgate/internal/result"
)

func TestAListEndsWithItsCount(t *testing.T) {
	for want, units := range map[string][]result.Unit{
		"No units were found.\n":       nil,
		"1 Chart: 1 can be checked.\n": {{Name: "web", Kind: "Chart", Status: result.UnitChecked}},
	} {
		got := report.List(result.Listing{Units: units})
		if !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want it to end with %q", got, want)
		}
	}
}
