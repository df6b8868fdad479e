package discover

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestAChangeToChartTestingThatLetsMorePassIsListed(t *testing.T) {
	const (
		both       = "chart-dirs: [charts, more]\n"
		dropsWeb   = "ct.yaml charts: charts/web"
		dropsDB    = "ct.yaml charts: more/db"
		increments = "ct.yaml check-version-increment: true"
	)
	for name, c := range map[string]struct{ base, head, want string }{
		"unchanged":                {both, both, ""},
		"another key":              {both, both + "namespace: test\n", ""},
		"a chart excluded":         {both, both + "excluded-charts: [web]\n", dropsWeb},
		"excluded before":          {both + "excluded-charts: [web]\n", both + "excluded-charts: [web, other]\n", ""},
		"no longer excluded":       {both + "excluded-charts: [web]\n", both, ""},
		"a folder dropped":         {both, "chart-dirs: [more]\n", dropsWeb},
		"a folder added":           {"chart-dirs: [more]\n", both, ""},
		"charts named":             {both, "charts: [charts/web]\n", dropsDB + "; " + increments},
		"increments off":           {both, both + "check-version-increment: false\n", increments},
		"increments on":            {both + "check-version-increment: false\n", both, ""},
		"added, for all charts":    {"", both, ""},
		"added, for some":          {"", "chart-dirs: [more]\n", dropsWeb},
		"deleted":                  {both, "", increments},
		"made valid, for all":      {"chart-dirs: [", both, ""},
		"made valid, for only one": {"chart-dirs: [", "chart-dirs: [more]\n", dropsWeb},
	} {
		t.Run(name, func(t *testing.T) {
			files := tree{"charts/web/Chart.yaml": chartYAML("web", "1.0.0"), "more/db/Chart.yaml": chartYAML("db", "1.0.0")}
			if c.base != "" {
				files[".github/ct.yaml"] = c.base
			}
			checkout(t, files)
			must(t, os.RemoveAll(".github"))
			if c.head != "" {
				write(t, tree{".github/ct.yaml": c.head})
			}
			_, found := expect(t, againstMain(t), "")
			var got []string
			for _, change := range found.ChartTestingChanges {
				same(t, change.Loosens, true)
				got = append(got, fmt.Sprintf("%s: %s", change.Key, change.Before))
			}
			same(t, strings.Join(got, "; "), c.want)
		})
	}
}
