package gate_test

import (
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

func TestShardsMustSplitOneList(t *testing.T) {
	shard := func(index int, base, whole, own string) result.Result {
		r := result.Result{Shard: &result.Shard{Index: index, Count: 2, Base: base, Digest: result.NamesDigest(strings.Fields(whole)), Targets: strings.Fields(own)}}
		for _, name := range r.Shard.Targets {
			r.Targets = append(r.Targets, result.Target{Name: name})
		}
		return r
	}
	first, lost := shard(1, "c1", "a b c", "a c"), shard(2, "c1", "a b c", "b")
	lost.Targets = nil
	unchecked := lost
	unchecked.Findings = []result.Finding{{Rule: result.UncheckedChange, Severity: result.Warning, State: result.New, Object: "b"}}
	for _, c := range []struct {
		second result.Result
		want   string
	}{
		{shard(2, "c1", "c b a", "b"), ""},
		{unchecked, ""},
		{shard(2, "c2", "a b c", "b"), "different bases (c1, c2)"},
		{shard(2, "", "a b c", "b"), "different bases (c1, none)"},
		{shard(2, "c1", "a b", "b"), "different lists"},
		{shard(2, "c1", "", ""), "different lists"},
		{shard(2, "c1", "a b c", "c"), "do not hold every target"},
		{lost, "shard 2 of 2 has no result for b"},
	} {
		r := gate.Merge(first, c.second)
		if r.Passed != (c.want == "") || !strings.Contains(strings.Join(r.Errors, "\n"), c.want) {
			t.Errorf("%+v: got %q, want %q", c.second.Shard, r.Errors, c.want)
		}
	}
}

func TestMergeKeepsEachConfigChangeOnce(t *testing.T) {
	changes := []result.ConfigChange{{Key: "exclude", Action: result.Added, After: "web", Loosens: true}}
	merged := gate.Merge(result.Result{ConfigChanges: changes, Notes: []string{"a"}}, result.Result{ConfigChanges: changes})
	if len(merged.ConfigChanges) != 1 || merged.ConfigChanges[0] != changes[0] {
		t.Error(merged.ConfigChanges)
	}
}
