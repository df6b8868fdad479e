package fix

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/fix/patch"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/unit"
)

// files are a chart's, by their paths in it.
type files = map[string]string

const (
	workloadFile = "templates/workload.yaml"
	helpersFile  = "templates/_helpers.tpl"

	// helpers are as helm create makes them, but shorter.
	helpers = `{{- define "web.labels" -}}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}
{{ include "web.selectorLabels" . }}
team: shop
{{- end }}
{{- define "web.selectorLabels" -}}
app: web
{{- end }}
`
	configMap = `apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  labels:
    {{- include "web.labels" . | nindent 4 }}
data:
  level: {{ .Values.level }}
`
)

// deployment has these lines in its pod template's metadata.
func deployment(podMetadata string) string {
	return `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
    {{- include "web.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
` + podMetadata + `
    spec:
      containers:
        - name: web
          image: example.invalid/web:1
`
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// subjectOf is the chart web, which has helpers and configMap unless the files replace them.
func subjectOf(t *testing.T, own files, findings ...result.Finding) Subject {
	t.Helper()
	dir := t.TempDir()
	usual := files{
		"Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n", "values.yaml": "level: info\n",
		helpersFile: helpers, "templates/config.yaml": configMap,
	}
	for _, layer := range []files{usual, own} {
		for name, text := range layer {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		}
	}
	release, err := render.Load(unit.Release{Name: "web", Namespace: "shop", Chart: unit.Chart{Name: "web", Version: "1.0.0", Dir: dir, Source: "."}})
	must(t, err)
	capabilities, err := coverage.Capabilities("", nil)
	must(t, err)
	return Subject{Target: "web", Release: release, Capabilities: capabilities, Findings: findings}
}

func (s Subject) withValues(values string) Subject {
	release := *s.Release
	release.Values, s.Release = json.RawMessage(values), &release
	return s
}

func finding(rule, group, name string, fields ...string) result.Finding {
	return result.Finding{ID: rule + " " + name, Rule: rule, Group: group, Namespace: "shop", Object: name, Fields: fields}
}

var rollout = finding(versionRollout, "apps", "Deployment/web")

func propose(t *testing.T, deployer *Deployer, subjects ...Subject) Plan {
	t.Helper()
	plan, err := Propose(t.Context(), Options{Subjects: subjects, Deployer: deployer, MayShow: func(text string) bool { return !strings.Contains(text, "hunter2") }})
	must(t, err)
	return plan
}

// outcome is the lines that a plan takes out and puts in, or its refusals.
func outcome(t *testing.T, plan Plan) string {
	t.Helper()
	var lines []string
	for _, refusal := range plan.Refusals {
		lines = append(lines, "refused: "+refusal.Reason+"\n")
	}
	for _, proposal := range plan.Proposals {
		for _, e := range proposal.Edits {
			diff, err := patch.Unified([]patch.File{{Before: e.OldText, After: e.NewText}}, 0)
			must(t, err)
			for line := range strings.Lines(diff) {
				if strings.ContainsAny(line[:1], "+-") && line != "--- a/\n" && line != "+++ b/\n" {
					lines = append(lines, line)
				}
			}
		}
	}
	return strings.TrimSuffix(strings.Join(lines, ""), "\n")
}

func wantOutcome(t *testing.T, plan Plan, want string) {
	t.Helper()
	if got := outcome(t, plan); got != strings.TrimPrefix(want, "\n") {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// chartCase is a chart, and what should be proposed for its finding.
type chartCase struct {
	files files
	want  string
}

// runCases tries each with CRLF too, which must give the same edits with those line ends.
func runCases(t *testing.T, f result.Finding, cases map[string]chartCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			wantOutcome(t, propose(t, nil, subjectOf(t, c.files, f)), c.want)
			windows := files{}
			for name, text := range c.files {
				windows[name] = strings.ReplaceAll(text, "\n", "\r\n")
			}
			want := strings.TrimPrefix(c.want, "\n")
			if strings.HasPrefix(want, "-") || strings.HasPrefix(want, "+") {
				want = strings.ReplaceAll(want, "\n", "\r\n") + "\r"
			}
			wantOutcome(t, propose(t, nil, subjectOf(t, windows, f)), want)
		})
	}
}

var noEdit = "refused: " + errNoEdit.Error()
