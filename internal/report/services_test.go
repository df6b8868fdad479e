package report

import (
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/result"
)

func TestTheUpgradeNamesServicesThatGo(t *testing.T) {
	r := decided(result.Target{
		Name: "web", Chart: "web", Version: "1.0.1", BaseVersion: "1.0.0", Reconcilers: []string{"helm4"},
		Changes: []result.Change{{
			Reconciler: "helm4", Objects: []result.ObjectChange{{Object: "Service/old", Action: result.Removed}},
			Services: []result.ServiceChange{{Object: "Service/old"}, {Object: "Service/web", Port: "public (80)", Successor: "http (80)"}},
		}},
	})
	for _, report := range []string{Summary(r, MarkdownOptions{}), rendered(t, "text", r, Options{})} {
		for _, want := range []string{"Service/old is removed", "Service/web port public (80) becomes http (80)"} {
			if !strings.Contains(strings.NewReplacer("`", "", `\`, "").Replace(report), want) {
				t.Errorf("want %q in:\n%s", want, report)
			}
		}
	}
}

func TestTheCommentNamesAServiceThatGoesOnce(t *testing.T) {
	r := decided(result.Target{Name: "web", Changes: []result.Change{{
		Objects:  []result.ObjectChange{{Object: "Service/old", Action: result.Removed}},
		Services: []result.ServiceChange{{Object: "Service/old"}, {Object: "Service/web", Port: "80"}},
	}}})
	wantTimes(t, inSight(t, r), map[string]int{"Service/old": 1, "Service/web port 80 is removed": 1})
}
