package variant_test

import (
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/source/variant"
)

func TestPlaceholders(t *testing.T) {
	for _, c := range []struct {
		name, body, schema, want string
		renders                  bool
	}{
		{"none needed", "", "", "", true},
		{"required", `{{ required "x" .Values.clusterName }}-{{ .Values.db.host | required "y" }}`, "", "--set clusterName=sample --set db.host=sample.example.com", true},
		{"required only where it runs", `{{ if .Values.a }}{{ required "x" .Values.b }}{{ end }}{{ required "x" .Values.c }}`, "", "--set c=sample", true},
		{"fail that asks for a value", `{{ if not .Values.db.name }}{{ fail "x" }}{{ end }}{{ .Values.db.name }}`, "", "--set db.name=db-name", true},
		{"fail that forbids a value", `{{ if .Values.set }}{{ fail "x" }}{{ end }}`, "", "", false},
		{"schema", "a", `{"required": ["mode", "size"], "properties": {"mode": {"enum": ["fast"]}, "size": {"type": "integer", "minimum": 3}}}`, "--set mode=fast --set size=3", true},
		{"broken", `{{ .Values.no.such }}`, "", "", false},
		{"broken after a required", `{{ required "x" .Values.c }}{{ index 1 2 }}`, "", "", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			contents := files{"values.yaml": "{db: {}, set: true}", "templates/a.yaml": configMap + "  key: a" + c.body}
			if c.schema != "" {
				contents["values.schema.json"] = c.schema
			}
			set, renders, err := variant.Placeholders(t.Context(), load(t, contents), "1.33.0", nil)
			if got := strings.Join(variant.Variant{Set: set}.Flags(), " "); err != nil || got != c.want || renders != c.renders {
				t.Errorf("got %q, %t, %v", got, renders, err)
			}
		})
	}
}
