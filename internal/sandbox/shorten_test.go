package sandbox

import (
	"strings"
	"testing"
)

func TestShortenIsTheSameFromRunToRun(t *testing.T) {
	for want, runs := range map[string][]string{
		`Pod "a" is invalid: [metadata.labels: Invalid value: "a, b": no, spec.containers[0].image: Required value] && more`: {
			`Pod "a" is invalid: [metadata.labels: Invalid value: "a, b": no, spec.containers[0].image: Required value] && more`,
			`Pod "a" is invalid: [spec.containers[0].image: Required value, metadata.labels: Invalid value: "a, b": no] && more`,
		},
		"2 errors occurred: * a * b": {"2 errors occurred:\n\t* a\n\t* b\n\n", "2 errors occurred:\n\t* b\n\t* a\n\n"},
		"web: - at /a: failed - at /a/x - at /a/y - at /b db: - at /a": {
			"web:\n- at /a: failed\n  - at /a/x\n  - at /a/y\n- at /b\ndb:\n- at /a",
			"web:\n- at /b\n- at /a: failed\n  - at /a/y\n  - at /a/x\ndb:\n- at /a",
		},
		"Precondition failed: UID in object meta: <uid>": {
			"Precondition failed: UID in object meta: 0b9f3c1e-7a52-4c1d-9e0f-2d6b8a4c5e71",
			"Precondition failed: UID in object meta: f47ac10b-58cc-4372-a567-0e02b2c3d479",
		},
		`conflict with "kubectl" using v1: .data.a`:        {`conflict with "kubectl" using v1 at 2026-01-02T03:04:05Z: .data.a`},
		"spec.selector: Invalid value: field is immutable": {`spec.selector: Invalid value: {"matchLabels":{"a":"b"}}: field is immutable`},
	} {
		for _, message := range runs {
			if got := new(Sandbox).Shorten(message); got != want {
				t.Errorf("%q gives\n%q, want\n%q", message, got, want)
			}
		}
	}
}

func TestShortenHidesOnlyWhatTheServerPicked(t *testing.T) {
	box := new(Sandbox)
	box.services.learn([]byte(`{"spec":{"ports":[{"nodePort":30080},{}]}}`),
		[]byte(`{"spec":{"clusterIPs":["10.96.7.1","fd00::7"],"ports":[{"nodePort":30080},{"nodePort":31234}]}}`), true)
	// A later write that repeats the one, or leaves out the other, does not change who chose them.
	box.services.learn([]byte(`{"spec":{"ports":[{"nodePort":31234}]}}`), []byte(`{"spec":{"ports":[{"nodePort":30080},{"nodePort":31234}]}}`), false)
	got := box.Shorten(`IP 10.96.7.1: "fd00::7" 10.96.7.11, TCP/31234, 30080, 312345`)
	if want := `IP <allocated>: "<allocated>" 10.96.7.11, TCP/<allocated>, 30080, 312345`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShortenKeepsBothEnds(t *testing.T) {
	got := new(Sandbox).Shorten("first " + strings.Repeat("é", 2000) + " last")
	if !strings.HasPrefix(got, "first é") || !strings.HasSuffix(got, "é last") || len([]rune(got)) > longestReason+5 {
		t.Errorf("got %q", got)
	}
}
