package locate_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/locate"
)

// deployment and helpers are laid out as helm create lays them out.
const deployment = `{{- if .Values.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "web.fullname" . }}
  labels:
    {{- include "web.labels" . | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- end }}
  template:
    metadata:
      annotations:
        "checksum/config": {{ .Values | toYaml | sha256sum }}
      labels:
        {{- include "web.labels" . | nindent 8 }}
    spec:
      containers:
        - name: {{ .Chart.Name }}
          image: {{ .Values.image }}
          env:
          - name: FIRST
            value: one
          # A comment.
          - name: SECOND
            value: two
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
{{- end }}
`

const helpers = `{{- define "web.labels" -}}
helm.sh/chart: {{ include "web.chart" . }}
{{ include "web.selectorLabels" . }}
{{- end }}

{{- define "web.selectorLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
{{- end }}

{{- define "web.pod" -}}
metadata:
  labels:
    {{- include "web.labels" . | nindent 4 }}
spec:
  hostname: {{ .Chart.Version }}
{{- end }}
`

const several = `kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  type: ClusterIP
---
kind: DaemonSet
spec:
  template:
    {{- include "web.pod" . | nindent 4 }}
---
kind: "Service"
metadata:
  name: "{{ .Release.Name }}-headless"
spec:
  type: ClusterIP
  ports:
    - port: 530
    - port: 53
      targetPort: dns
---`

// pathOf reads keys that spaces part; one in brackets is a list item.
func pathOf(text string) object.Path {
	var path object.Path
	for key := range strings.FieldsSeq(text) {
		path = append(path, object.Step{Key: strings.Trim(key, "[]"), Item: key[0] == '['})
	}
	return path
}

func find(template, partials, objectName, path string) locate.Place {
	var ref object.Ref
	ref.Kind, ref.Name, _ = strings.Cut(objectName, "/")
	return locate.Field(locate.File{Path: "template", Text: template}, []locate.File{{Path: "helpers", Text: partials}}, ref, pathOf(path))
}

func spelled(place locate.Place) string { return fmt.Sprintf("%s:%d", place.File.Path, place.Line) }

func TestField(t *testing.T) {
	for _, c := range []struct{ template, object, path, want string }{
		{deployment, "Deployment/web", "", "template:3"},
		{deployment, "Deployment/web", "nowhere", "template:3"},
		{deployment, "Deployment/web", "metadata labels helm.sh/chart", "template:7"},
		{deployment, "Deployment/web", "spec replicas", "template:10"},
		{deployment, "Deployment/web", "spec template metadata annotations checksum/config", "template:15"},
		{deployment, "Deployment/web", "spec template metadata labels helm.sh/chart", "template:17"},
		{deployment, "Deployment/web", "spec template metadata labels app.kubernetes.io/name", "template:17"},
		{deployment, "Deployment/web", "spec template spec containers [web] image", "template:21"},
		{deployment, "Deployment/web", "spec template spec containers [web] env [SECOND] value", "template:27"},
		{deployment, "Deployment/web", "spec template spec containers [web] resources limits cpu", "template:29"},
		{several, "Service/web", "spec type", "template:5"},
		{several, "Service/web-headless", "spec type", "template:16"},
		{several, "Service/web-headless", "spec ports [53/TCP] targetPort", "template:20"},
		{several, "DaemonSet/web", "", "template:7"},
		{several, "DaemonSet/web", "spec template metadata labels helm.sh/chart", "helpers:13"},
		{several, "DaemonSet/web", "spec template spec hostname", "helpers:15"},
		{`{{ include "web.pod" . }}`, "Pod/web", "spec hostname", "helpers:15"},
		{"", "Pod/web", "spec", "template:1"},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			place := find(strings.ReplaceAll(c.template, "\n", ending), strings.ReplaceAll(helpers, "\n", ending), c.object, c.path)
			if got := spelled(place); got != c.want {
				t.Errorf("%s %s with %q: got %s, want %s", c.object, c.path, ending, got, c.want)
			}
		}
	}
}

func TestPartialsThatIncludeEachOtherAreSearchedOnce(t *testing.T) {
	partials := `{{ define "a" }}` + strings.Repeat("\n"+`{{ include "a" . }}{{ include "b" . }}`, 200) + "\n" +
		`{{ define "b" }}` + strings.Repeat("\n"+`{{ include "a" . }}`, 200)
	if got := spelled(find("kind: Pod\nspec:\n  {{ include \"a\" . }}", partials, "Pod/web", "spec hostname")); got != "template:3" {
		t.Errorf("got %s", got)
	}
}

func checkPlaceIsALine(t *testing.T, template, partials, path string) {
	t.Helper()
	place := find(template, partials, "Service/web", path)
	if place.Line < 1 || place.Line > strings.Count(place.File.Text, "\n")+1 {
		t.Fatalf("%s is no line of %q", spelled(place), place.File.Text)
	}
}

func TestAnyJumbleOfLinesGivesALine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := strings.Split(deployment+helpers+several+"\n-\n:\n}", "\n")
	jumble := func() string {
		random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		return strings.Join(lines[:random.IntN(len(lines))], "\n")
	}
	for range 500 {
		for _, path := range []string{"spec template metadata labels helm.sh/chart", "spec ports [53/TCP] targetPort", "[(] name", "spec [\xff]"} {
			checkPlaceIsALine(t, jumble(), jumble(), path)
		}
	}
}

func FuzzField(f *testing.F) {
	f.Add(deployment, helpers, "spec template spec containers [web] env [SECOND] value")
	f.Add(several, helpers, "spec template metadata labels helm.sh/chart")
	f.Fuzz(checkPlaceIsALine)
}
