package checks

import (
	"strings"
	"testing"
)

func TestSameCause(t *testing.T) {
	const (
		bogus    = ".spec.bogus: field not declared in schema"
		typo     = `.spec.template.spec.containers[name="web"].imagePulPolicy: field not declared in schema`
		selector = `spec.selector: Invalid value: "web-1.0.0": field is immutable`
		port     = `spec.ports[0].port: Invalid value: 0: must be between 1 and 65535, inclusive`
		prefix   = "failed to create typed patch object (shop/web; apps/v1, Kind=Deployment): "
	)
	for _, c := range []struct {
		text, control string
		same          bool
	}{
		{prefix + bogus, prefix + bogus, true},
		{prefix + bogus, bogus + "; " + typo, true},
		{prefix + typo, bogus + "; " + strings.Replace(typo, `name="web"`, "0", 1), true},
		{bogus + "; " + typo, prefix + bogus, false},
		{"is invalid: " + strings.Replace(selector, "1.0.0", "2.0.0-beta", 1), "is invalid: [" + port + ", " + selector + "]", true},
		{"is invalid: [" + port + ", " + selector + "]", "is invalid: " + selector, false},
		{"[" + port + ", " + strings.Replace(port, "[0]", "[1]", 1) + "]", port, false},
		{`.spec.env: duplicate entries for key [name="B"]`, `.spec.env: duplicate entries for key [name="A"]`, false},
		{`2 conflicts: conflicts with "a": - .spec.replicas - .spec.paused`, `1 conflict: conflict with "a" using apps/v1: .spec.replicas`, false},
		{`1 conflict: conflict with "a" using apps/v1: .spec.replicas`, `2 conflicts: conflicts with "a": - .spec.replicas - .spec.paused`, true},
		{"schema: - at '/a': got number, want string - at '/b': got null, want string", "schema: - at '/a': got number, want string", false},
		{"template: shop/templates/a.yaml:12:3: at <.Values.a.b>: nil pointer", "template: shop/templates/a.yaml:9:3: at <.Values.a.b>: nil pointer", true},
		{"template: shop/templates/a.yaml:9:3: at <.Values.a.c>: nil pointer", "template: shop/templates/a.yaml:9:3: at <.Values.a.b>: nil pointer", false},
		{"anything", "", false},
	} {
		if sameCause(c.text, c.control) != c.same {
			t.Errorf("want %v for\n%q\nagainst\n%q", c.same, complaints(c.text), complaints(c.control))
		}
	}
}
