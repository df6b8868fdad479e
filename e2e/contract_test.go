package e2e

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/result"
)

// released holds what users of the last release may rely on. Its README has the rules.
const released = "testdata/contract"

func readYAML[T any](t *testing.T, path string) T {
	t.Helper()
	var content T
	must(t, yaml.Unmarshal([]byte(readFile(t, path)), &content))
	return content
}

type flagShape struct {
	Short      string `json:"short"`
	TakesValue bool   `json:"takesValue"`
	Default    string `json:"default"`
}

// flagLine is pflag's layout. It quotes a string's default; a default in a flag's own words has no quotes.
var flagLine = regexp.MustCompile(`(?m)^ +(?:-(\w), )?--([\w-]+)( \S+)?  +.*?(?:\(default (?:"(.*)"|(true|\d\S*|\[.*\]))\))?$`)

func flagsIn(help string) map[string]flagShape {
	flags := map[string]flagShape{}
	for _, line := range flagLine.FindAllStringSubmatch(help, -1) {
		flags[line[2]] = flagShape{Short: line[1], TakesValue: line[3] != "", Default: line[4] + line[5]}
	}
	return flags
}

func TestContractCommandsAndFlags(t *testing.T) {
	t.Parallel()
	for name, flags := range readYAML[map[string]map[string]flagShape](t, released+"/commands.yaml") {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			help := driftgate(t, t.TempDir(), passed, name, "--help").stdout.String()
			// An unknown subcommand would get its parent's help.
			wantText(t, help, "Usage: driftgate "+name)
			now := flagsIn(help)
			for flag, want := range flags {
				got, found := now[flag]
				if want.Short == "" {
					got.Short = ""
				}
				if !found {
					t.Errorf("--%s is gone", flag)
				} else if got != want {
					t.Errorf("--%s is %+v, and was released as %+v", flag, got, want)
				}
			}
		})
	}
}

// These defaults are applied after the flags are read, so only a run shows them.
func TestContractDefaults(t *testing.T) {
	t.Parallel()
	const guard = `{{ if ne (print .Release.Namespace "/" .Release.Name) "driftgate/web" }}{{ fail "other names" }}{{ end }}`
	w := newWorkspace(t).chart("web", guard+"\n"+configMap)
	r := driftgate(t, w.dir, passed, checkJSON+"--checks install").result()
	wantEqual(t, "--fail-on", r.FailOn, result.FailOnError)
	wantEqual(t, "--cluster", r.Cluster.Kind, "embedded")
	wantEqual(t, "--pods", r.Cluster.Pods, "simulated")
	wantEqual(t, "--reconciler", r.Targets[0].Reconcilers, []string{"helm3", "helm4", "flux", "argocd"})
	wantFindings(t, r.Targets[0])
}

func TestContractExitCodes(t *testing.T) {
	t.Parallel()
	w := fixture(t, "same-version")
	broken := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	for line, code := range map[string]int{
		"check chart --checks version --base base":                   0,
		"check chart --checks version --base base --fail-on warning": 1,
		"check absent --checks version --base base":                  2,
		"release chart --checks version --repo " + broken:            3,
	} {
		driftgate(t, w.dir, code, line)
	}
}

func TestContractAction(t *testing.T) {
	t.Parallel()
	want := readYAML[struct {
		Inputs  map[string]string
		Outputs []string
	}](t, released+"/action.yaml")
	now := readYAML[struct {
		Inputs map[string]struct {
			Default  string
			Required bool
		}
		Outputs map[string]struct{ Value string }
	}](t, filepath.Join(repositoryRoot, "action.yml"))

	if len(want.Inputs) == 0 || len(want.Outputs) == 0 {
		t.Fatalf("nothing is pinned: %+v", want)
	}
	for name, wantDefault := range want.Inputs {
		input, found := now.Inputs[name]
		if !found {
			t.Errorf("the input %s is gone", name)
		}
		wantEqual(t, "the default of "+name, input.Default, wantDefault)
	}
	for name, input := range now.Inputs {
		if input.Required {
			t.Errorf("the input %s is required, which breaks every workflow that lacks it", name)
		}
	}
	for _, name := range want.Outputs {
		if !strings.Contains(now.Outputs[name].Value, ".outputs."+name+" ") {
			t.Errorf("the output %s is gone, or has another step output's value: %q", name, now.Outputs[name].Value)
		}
	}
}
