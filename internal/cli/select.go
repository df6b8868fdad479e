package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/driftgate/driftgate/internal/discover"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

func planNames(plans []unit.Plan) []string {
	var names []string
	for _, plan := range plans {
		names = append(names, plan.Name)
	}
	return names
}

// named keeps the plans with these names, or all if there are none.
func named(plans []unit.Plan, names []string) ([]unit.Plan, error) {
	known := planNames(plans)
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("--target %q is not among the targets (%s); with --base, add --all for one that did not change", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(plans), func(plan unit.Plan) bool { return len(names) > 0 && !slices.Contains(names, plan.Name) }), nil
}

func parseShard(text string) (*result.Shard, error) {
	if text == "" {
		return nil, nil
	}
	first, second, _ := strings.Cut(text, "/")
	index, _ := strconv.Atoi(first) // What is no number is 0, which is refused below.
	count, _ := strconv.Atoi(second)
	if index < 1 || index > count {
		return nil, fmt.Errorf("--shard %q must be I/N, with I from 1 to N, such as 2/4", text)
	}
	return &result.Shard{Index: index, Count: count}, nil
}

// takeShard returns the shard's plans, and records in it what a merge needs to see that no target is lost.
func takeShard(shard *result.Shard, plans []unit.Plan, base string) []unit.Plan {
	own := discover.Shard(plans, shard.Index, shard.Count)
	shard.Base, shard.Digest, shard.Targets = base, result.NamesDigest(planNames(plans)), planNames(own)
	return own
}

// baseName prefers the commit: a branch can move between two jobs.
func baseName(o discover.Options, found discover.Found) string {
	return cmp.Or(found.BaseCommit, unit.Redact(cmp.Or(o.Base, o.Repo)))
}
