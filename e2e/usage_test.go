package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestBadInputGetsOneLineAndExit2(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("chart", configMap).
		chart("nameless", configMap).write("nameless/Chart.yaml", "apiVersion: v2\nversion: 1.0.0\n").
		chart("linked", configMap).
		chart("referring", configMap).write("referring/values.schema.json", `{"$ref": "file://`+t.TempDir()+`/schema.json"}`).
		write("empty/notes.txt", "").write("broken.yaml", "key: [\n").write("broken.tgz", "no archive").write("other.json", "{}").
		write("misspelt.yaml", "reconcilors: [flux]\n").write("unreasoned.yaml", "waivers: [{rule: leftovers}]\n").
		write("edits.yaml", "[{id: aimless, delete: true}]").commit()
	must(t, os.Symlink(newWorkspace(t).write("outside.yaml", configMap).path("outside.yaml"), w.path("linked/templates/outside.yaml")))

	for line, said := range map[string]string{
		"inspect":                    "inspect",
		"check --bogus":              "--bogus",
		"check missing":              "missing",
		"check empty":                "Chart.yaml",
		"check nameless":             "name",
		"check linked":               "outside.yaml",
		"check referring":            "a chart may not read",
		"check broken.tgz":           "broken.tgz",
		"check chart -f broken.yaml": "broken.yaml",
		"check chart -f absent.yaml": "absent.yaml",
		"check chart --set a[x]=1":   "--set",
		"check chart --set-json a={": "--set-json",

		"check chart --namespace Not_Valid":            "Not_Valid",
		"check chart --release-name Not_Valid":         "Not_Valid",
		"check chart --kube-version new":               "--kube-version",
		"check chart --reconciler helm5":               "helm3, helm4, flux, argocd",
		"check chart --reconciler flux:forse":          "forse",
		"check chart --reconciler helm4:force-replace": "server-side=false",
		"check chart --installed-by helm3":             "--base",
		"check chart --base no-such-ref":               "fetch-depth",
		"check chart --checks drfit":                   "drift",
		"check chart --edits absent.yaml":              "absent.yaml",
		"check chart --edits edits.yaml":               "object",
		"check chart --crds absent":                    "absent",
		"check chart --config absent.yaml":             "absent.yaml",
		"check chart --config misspelt.yaml":           `misspelt.yaml:1: unknown key "reconcilors": did you mean "reconcilers"?`,
		"check chart --config unreasoned.yaml":         "reason",
		"check chart --target other":                   "other",
		"check chart --fail-on always":                 "error, warning, never",
		"check chart --shard 3/2":                      "I/N",
		"check chart --jobs -1":                        "--jobs",
		"check chart --timeout soon":                   "--timeout",
		"check chart --format pdf":                     "markdown",
		"check chart --output result.json":             "FORMAT=FILE",
		"check chart --pods real":                      "--cluster kind",
		"check chart --cluster mine":                   "embedded, kind, existing",
		"check chart --cluster existing":               "--kubeconfig",
		"check chart --kubeconfig other.json":          "--cluster existing",

		"check chart --cluster existing --kubeconfig absent": "absent",
		"check chart --cluster kind --kind-config absent":    "absent",

		"release chart":      "--repo",
		"report":             "--output json=FILE",
		"report absent.json": "absent.json",
		"report other.json":  "other.json",
		"explain no-rule":    "no-rule",
		"version extra":      "extra",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			c := driftgate(t, w.dir, badUsage, line)
			message := c.stderr.String()
			if c.stdout.Len() > 0 || !strings.HasPrefix(message, "driftgate: ") || strings.Count(message, "\n") != 1 {
				t.Errorf("want one line, on standard error:\n%s", c.output())
			}
			wantText(t, message, said)
		})
	}
}

func TestAMistypedCommandGetsASuggestion(t *testing.T) {
	t.Parallel()
	wantText(t, driftgate(t, t.TempDir(), badUsage, "chek").stderr.String(), "Did you mean this? check")
}
