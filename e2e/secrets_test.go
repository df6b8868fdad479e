package e2e

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/report"
)

// everyOutput runs a verbose check under all reconcilers that fails, and returns each report and what it printed, by name.
func everyOutput(w workspace, line string) map[string]string {
	w.t.Helper()
	var files []string
	for _, format := range report.Formats() {
		files = append(files, "--output", format+"=reports/"+format)
	}
	c := driftgate(w.t, w.dir, failed, "check chart --jobs 1 --verbose --fail-on warning "+line, files...)
	outputs := map[string]string{"standard output": c.stdout.String(), "standard error": c.stderr.String()}
	for _, format := range report.Formats() {
		outputs[format] = w.read("reports/" + format)
	}
	return outputs
}

func wantHidden(t *testing.T, outputs map[string]string, secrets ...string) {
	t.Helper()
	for name, output := range outputs {
		for line := range strings.Lines(output) {
			for _, secret := range secrets {
				if strings.Contains(line, secret) || strings.Contains(line, base64.RawStdEncoding.EncodeToString([]byte(secret))) {
					t.Errorf("%s shows %s: %.500s", name, secret, line)
				}
			}
		}
	}
}

func TestAHostileChartStaysTextAndKeepsItsSecrets(t *testing.T) {
	t.Parallel()
	outputs := everyOutput(fixture(t, "hostile-text"), "--base base")
	wantHidden(t, outputs, "old-pasted-secret-7f3a9c", "new-pasted-secret-7f3a9c")
	wantText(t, outputs["text"], "Secret/app", "password", "new banner")
	for name, output := range outputs {
		for line := range strings.Lines(output) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
				t.Errorf("%s has a line that a CI runner would obey: %.500s", name, line)
			}
		}
	}
}

func TestARefusedSecretIsNotQuoted(t *testing.T) {
	t.Parallel()
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: app}\n"
	for name, c := range map[string]struct{ body, value string }{
		"not base64":       {"data:\n  password: {{ .Values.password }}", "plain-secret-91b4e7"},
		"a number":         {"stringData:\n  password: {{ .Values.password }}", "7319004412"},
		"wrong for a type": {"type: kubernetes.io/dockerconfigjson\nstringData:\n  .dockerconfigjson: {{ .Values.password }}", "plain-secret-91b4e7"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outputs := everyOutput(newWorkspace(t).chart("chart", secret+c.body), "--checks install --set password="+c.value)
			wantText(t, outputs["text"], "install-fails")
			wantHidden(t, outputs, c.value)
		})
	}
	t.Run("immutable", func(t *testing.T) {
		t.Parallel()
		const body = secret + "immutable: true\nstringData: {password: "
		w := newWorkspace(t).chart("chart", body+"second-secret-91b4e7}").chart("old/chart", body+"first-secret-91b4e7}")
		outputs := everyOutput(w, "--checks upgrade --base old/chart")
		wantText(t, outputs["text"], "upgrade-fails", "immutable")
		wantHidden(t, outputs, "first-secret-91b4e7", "second-secret-91b4e7")
	})
}

func TestAValueThatIsBoundForASecretIsNotQuoted(t *testing.T) {
	t.Parallel()
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: app}\nstringData:\n  url: db://u:{{ .Values.x }}@db\n"
	for name, c := range map[string]struct{ template, schema, says string }{
		"by the schema":   {secret, `{"properties": {"x": {"pattern": "^a$"}}}`, "does not match pattern"},
		"by the parser":   {secret + "  other: *{{ .Values.x }}", "{}", "unknown anchor"},
		"by the template": {secret + `{{ fail (print "too weak: " .Values.x) }}`, "{}", "too weak"},
		"part way":        {`{{ include .Values.x . }}` + secret, "{}", "no template"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t).chart("chart", c.template)
			w.write("chart/values.schema.json", c.schema)
			outputs := everyOutput(w, "--checks install --set x=swordfish-trombone")
			wantText(t, outputs["text"], c.says)
			wantHidden(t, outputs, "swordfi", "trombone")
		})
	}
}

func TestAValueThatOnlyTheBasePutsInASecretIsMasked(t *testing.T) {
	t.Parallel()
	const (
		secret    = "apiVersion: v1\nkind: Secret\nmetadata: {name: app}\nstringData:\n  config: seed={{ .Values.x }} host={{ .Values.host }}\n"
		configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n  config: host={{ .Values.host }} seed={{ .Values.x }} {{ randAlpha 9 }}\n"
	)
	w := newWorkspace(t).chart("chart", configMap).chart("old/chart", secret)
	outputs := everyOutput(w, "--checks rollout,upgrade --base old/chart --set x=swordfish-trombone,host=db.example.com")
	wantText(t, outputs["json"], "host=db.example.com seed=***")
	wantHidden(t, outputs, "swordfish-trombone")
}

func TestNoCommandOfTheCatalogueIsSpoiltByMasking(t *testing.T) {
	t.Parallel()
	target := check(t, fixture(t, "drift").dir, passed, "chart --checks drift --reconciler helm3")
	wantEqual(t, "secret-change", verdictsUnder(target, "helm3")["secret-change"], "converged")
	for _, trial := range target.Trials {
		if strings.Contains(trial.Command, "***") {
			t.Errorf("%s cannot be run: %s", trial.Edit, trial.Command)
		}
	}
}
