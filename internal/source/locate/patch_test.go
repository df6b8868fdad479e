package locate_test

import (
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/source/locate"
)

func drop(text string, line int, keys ...string) string {
	return locate.DropEntries(locate.Place{File: locate.File{Text: text}, Line: line}, "web/deployment.yaml", keys)
}

func TestDropEntriesFiltersAnIncludeAndKeepsLineEndings(t *testing.T) {
	const header = "--- a/web/deployment.yaml\n+++ b/web/deployment.yaml\n@@ -16,3 +16,3 @@\n"
	const hunk = `       labels:
-        {{- include "web.labels" . | nindent 8 }}
+        {{- omit (include "web.labels" . | fromYaml) "helm.sh/chart" "version" | toYaml | nindent 8 }}
     spec:
`
	for _, ending := range []string{"\n", "\r\n"} {
		got := drop(strings.ReplaceAll(deployment, "\n", ending), 17, "helm.sh/chart", "version")
		if want := header + strings.ReplaceAll(hunk, "\n", ending); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDropEntriesRemovesTheLineOfOneEntry(t *testing.T) {
	want := "       annotations:\n-        \"checksum/config\": {{ .Values | toYaml | sha256sum }}\n       labels:\n"
	if got := drop(deployment, 15, "checksum/config"); !strings.HasSuffix(got, " @@\n"+want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestDropEntriesOffersNoPatchThatItIsUnsureOf(t *testing.T) {
	for name, patch := range map[string]string{
		"another key":     drop(deployment, 15, "version"),
		"one of two keys": drop(deployment, 15, "checksum/config", "version"),
		"values":          drop(deployment, 29, "version"),
		"a longer pipe":   drop(`{{ include "a" . | trim | nindent 4 }}`, 1, "version"),
	} {
		if patch != "" {
			t.Errorf("%s: got\n%s", name, patch)
		}
	}
}
