package gate_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

func TestAResultSurvivesJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		r := randomResult(random)
		gate.Decide(&r)
		decoded, err := gate.Open([]byte(asJSON(t, r)))
		if err != nil || asJSON(t, decoded) != asJSON(t, r) {
			t.Fatalf("%s became %s, %v", asJSON(t, r), asJSON(t, decoded), err)
		}
	}
}

func TestDecodeDoesNotTrustPassed(t *testing.T) {
	r, err := gate.Open([]byte("\ufeff" + `{"schema":1,"passed":true,"later":1,"targets":[{"findings":[{"rule":"r","severity":"error","state":"new"}]}]}`))
	if err != nil || r.Passed || r.Outcome != result.Failed {
		t.Error(r, err)
	}
}

func TestDecodeRefuses(t *testing.T) {
	for _, c := range [][2]string{
		{"", "not JSON"},
		{"{\n\"schema\":1,\n}", "line 3"},
		{`{"schema":1,"targets":[]} {}`, "not JSON"},
		{`null`, "not a driftgate result"},
		{`[]`, "the document is a JSON array"},
		{`{"schema":1,"passed":true}`, "not a driftgate result"},
		{`{"schema":2,"targets":"moved"}`, "upgrade driftgate"},
		{`{"schema":1,"failOn":"no","targets":[]}`, `failOn is "no"`},
		{`{"schema":1,"shard":{"index":3,"count":2},"targets":[]}`, "no shard 3 of 2"},
		{`{"schema":1,"targets":[{"findings":[{"rule":"r","severity":"error","state":"NEW"}]}]}`, `state is "NEW"`},
		{`{"schema":1,"targets":[{"trials":[{"verdict":"fine"}]}]}`, `verdict is "fine"`},
	} {
		if _, err := gate.Open([]byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: got %v, want %q", c[0], err, c[1])
		}
	}
}
