package explain_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/cluster/embedded"
	"github.com/driftgate/driftgate/internal/explain"
)

func required(t *testing.T, module string) string {
	t.Helper()
	text, err := os.ReadFile("../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	match := regexp.MustCompile(`(?m)^\s*` + regexp.QuoteMeta(module) + ` (v\S+)`).FindSubmatch(text)
	if match == nil {
		t.Fatalf("go.mod does not require %s", module)
	}
	return string(match[1])
}

func TestTheStatedVersionsAreThoseOfGoMod(t *testing.T) {
	if linked := required(t, "k8s.io/kubernetes"); embedded.Version != linked {
		t.Errorf("embedded.Version is %s, but go.mod has %s", embedded.Version, linked)
	}
	// Only helm-controller's API types are linked, and those stay the same across patch releases.
	api := required(t, "github.com/fluxcd/helm-controller/api")
	want := "Helm " + required(t, "helm.sh/helm/v3") + " and " + required(t, "helm.sh/helm/v4") +
		"; helm-controller " + api[:strings.LastIndex(api, ".")+1]
	if !strings.HasPrefix(explain.Upstream, want) {
		t.Errorf("explain.Upstream is %q, but go.mod gives %q", explain.Upstream, want)
	}
}
