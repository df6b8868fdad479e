package gate_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

func anyOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomResult(random *rand.Rand) result.Result {
	word := func() string { return anyOf(random, "a", "b", "é\n\"<") }
	r := result.Result{FailOn: anyOf(random, result.FailOnError, result.FailOnWarning, result.FailNever), Commit: anyOf(random, "", "", word()),
		Notes: []string{word(), word()}, Rules: []result.Rule{{Name: word(), Why: word()}}, Cluster: anyOf(random, nil, &result.Cluster{Kind: word()}),
		Shard: anyOf(random, nil, &result.Shard{Index: 1 + random.IntN(2), Count: 2 + random.IntN(2)})}
	for range random.IntN(3) {
		target := result.Target{Name: word()}
		for range random.IntN(4) {
			target.Findings = append(target.Findings, result.Finding{Rule: word(), Object: word(), Remedy: anyOf(random, nil, &result.Remedy{Setting: word()}),
				Severity: anyOf(random, result.Error, result.Warning), State: anyOf(random, result.New, result.Existing, result.Waived)})
			target.Trials = append(target.Trials, result.Trial{Edit: word(), Verdict: anyOf(random, result.Stuck, result.Converged)})
		}
		r.Targets = append(r.Targets, target)
	}
	return r
}

func asJSON(t *testing.T, results ...result.Result) string {
	t.Helper()
	data, err := json.Marshal(results)
	if err != nil {
		t.Fatal(err)
	}
	return string(data[1 : len(data)-1])
}

func TestMergeIgnoresOrderAndRepeats(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		parts := []result.Result{randomResult(random), randomResult(random), randomResult(random)}
		before, merged := asJSON(t, parts...), gate.Merge(parts...)
		if asJSON(t, parts...) != before {
			t.Fatal("Merge changed its arguments")
		}
		parts = append(parts, anyOf(random, parts...))
		random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		if want, got := asJSON(t, merged), asJSON(t, gate.Merge(parts...)); got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
		for _, part := range parts {
			if gate.Decide(&part); merged.Passed && !part.Passed {
				t.Fatalf("a merge passes although a part does not: %s", before)
			}
		}
	}
}

func TestMergeWantsEveryShardOfOneRun(t *testing.T) {
	shard := func(index, count int, name, commit string) result.Result {
		return result.Result{Shard: &result.Shard{Index: index, Count: count}, Commit: commit, Targets: []result.Target{{Name: name}}}
	}
	first := shard(1, 2, "a", "c1")
	if whole := gate.Merge(first, shard(2, 2, "b", "c1")); !whole.Passed || len(whole.Targets) != 2 || whole.Shard != nil || whole.Commit != "c1" {
		t.Error(asJSON(t, whole))
	}
	for want, parts := range map[string][]result.Result{
		"no result":               nil,
		"shard 2 of 2 is missing": {first, first},
		"different ways":          {first, shard(2, 3, "b", "c1")},
		"different commits":       {first, shard(2, 2, "b", "c2")},
		"different results":       {first, shard(1, 2, "x", "c1"), shard(2, 2, "b", "c1")},
		"999999994 more":          {shard(1, 1e9, "a", "")},
	} {
		if r := gate.Merge(parts...); r.Outcome != result.Incomplete || !strings.Contains(strings.Join(r.Errors, "\n"), want) {
			t.Errorf("want %q, got %s", want, asJSON(t, r))
		}
	}
}
