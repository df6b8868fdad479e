package variant_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/source/charttest"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/source/variant"
	"github.com/driftgate/driftgate/internal/unit"
)

type files = map[string]string

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n  always: a\n"

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: example.invalid/web:1
`

func load(t *testing.T, contents files) *render.Release {
	t.Helper()
	release, err := render.Load(unit.Release{Name: "web", Namespace: "default", Chart: unit.Chart{Dir: charttest.Write(t, contents)}})
	if err != nil {
		t.Fatal(err)
	}
	return release
}

// pair makes a base and a head from one chart, in which «old¦new» marks what differs.
func pair(t *testing.T, contents files) variant.Pair {
	t.Helper()
	base, head := maps.Clone(contents), maps.Clone(contents)
	for name, text := range contents {
		base[name], head[name] = difference.ReplaceAllString(text, "$1"), difference.ReplaceAllString(text, "$2")
	}
	return variant.Pair{Head: load(t, head), Base: load(t, base)}
}

var difference = regexp.MustCompile(`«([^¦]*)¦([^»]*)»`)

func find(t *testing.T, targets ...variant.Pair) variant.Plan {
	t.Helper()
	plan, err := variant.Find(t.Context(), variant.Options{Targets: targets, KubeVersion: "1.33.0"})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// summary has each variant's flags, and then each unreached line.
func summary(plan variant.Plan) string {
	var parts []string
	for _, v := range plan.Variants {
		words := slices.Concat(v.Flags(), v.APIVersions)
		if v.NewOption {
			words = append(words, "(new)")
		}
		parts = append(parts, strings.Join(words, " "))
	}
	for _, line := range plan.Unreached {
		parts = append(parts, fmt.Sprintf("unreached %s:%d", line.File, line.Number))
	}
	return strings.Join(parts, "; ")
}

func expect(t *testing.T, contents files, want string) variant.Plan {
	t.Helper()
	plan := find(t, pair(t, contents))
	if got := summary(plan); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	return plan
}
