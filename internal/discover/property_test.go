package discover

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/unit"
)

func TestShardsAreEvenStableAndComplete(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		plans, count := make([]unit.Plan, random.IntN(40)), 1+random.IntN(9)
		for i, n := range random.Perm(len(plans)) {
			plans[i].Name = fmt.Sprintf("%02d", n)
		}
		dealt := 0
		for index := 1; index <= count; index++ {
			for i, plan := range Shard(plans, index, count) {
				same(t, plan.Name, fmt.Sprintf("%02d", index-1+i*count))
				dealt++
			}
		}
		same(t, dealt, len(plans))
	}
}

func FuzzReplayedPathHoldsNoCredentials(f *testing.F) {
	for _, path := range []string{"a/web:1.0.0@sha256:00", "web@1.x", "web.tgz", ""} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		ref, err := charts.ParseReference("https://user:hunter2@charts.example/" + path)
		if shown := fmt.Sprint(charts.Describe(ref), err); strings.Contains(shown, "hunter2") && !strings.Contains(path, "hunter2") {
			t.Errorf("%q is shown as %s", path, shown)
		}
	})
}
