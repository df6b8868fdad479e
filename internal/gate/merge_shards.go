package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// shardErrors says why the shards among the parts are not the whole of one run.
func shardErrors(parts []result.Result) []string {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part result.Result) bool { return part.Shard == nil })
	indexesByCount := map[int][]int{}
	var problems []string
	for _, part := range parts {
		s := part.Shard
		if slices.Contains(indexesByCount[s.Count], s.Index) {
			problems = append(problems, fmt.Sprintf("shard %d of %d has different results: keep those of the last attempt", s.Index, s.Count))
			continue
		}
		indexesByCount[s.Count] = append(indexesByCount[s.Count], s.Index)
	}
	if len(indexesByCount) > 1 {
		return append(problems, fmt.Sprintf("the results were split in different ways, into %v shards: give every job the same N in --shard I/N", slices.Sorted(maps.Keys(indexesByCount))))
	}
	for count, indexes := range indexesByCount {
		problems = append(problems, missingShards(indexes, count)...)
	}
	problems = append(problems, disagreements(parts)...)
	if len(problems) > 0 {
		return problems
	}
	return missingTargets(parts)
}

// disagreements finds shards that did not split one run between them, so that a target may be in none.
func disagreements(shards []result.Result) []string {
	var bases, digests []string
	for _, part := range shards {
		bases, digests = append(bases, cmp.Or(part.Shard.Base, "none")), append(digests, part.Shard.Digest)
	}
	slices.Sort(bases)
	bases = slices.Compact(bases)
	switch {
	case len(bases) > 1:
		return []string{fmt.Sprintf("the shards had different bases (%s): give every job the same --base", strings.Join(bases, ", "))}
	case len(slices.Compact(digests)) > 1:
		return []string{"the shards split different lists of targets: give every job the same paths and flags, but for --shard"}
	}
	return nil
}

// missingTargets sees that shards which agree hold the whole list between them.
func missingTargets(shards []result.Result) []string {
	if len(shards) == 0 || shards[0].Shard.Digest == "" {
		return nil
	}
	var taken, problems []string
	for _, part := range shards {
		taken = append(taken, part.Shard.Targets...)
		for _, name := range part.Shard.Targets {
			if !accountsFor(part, name) {
				problems = append(problems, fmt.Sprintf("shard %d of %d has no result for %s: run it again", part.Shard.Index, part.Shard.Count, name))
			}
		}
	}
	if result.NamesDigest(taken) != shards[0].Shard.Digest {
		problems = append(problems, "the shards together do not hold every target once: run them all again")
	}
	return problems
}

func accountsFor(r result.Result, name string) bool {
	return slices.ContainsFunc(r.Targets, func(t result.Target) bool { return t.Name == name }) ||
		slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return f.Object == name })
}

// missingShards names only the first few, since a saved result may claim any count.
func missingShards(present []int, count int) []string {
	const named = 5
	var problems []string
	for index := 1; index <= count && len(problems) < named; index++ {
		if !slices.Contains(present, index) {
			problems = append(problems, fmt.Sprintf("shard %d of %d is missing: see whether its job ran and saved its result", index, count))
		}
	}
	if more := count - len(present) - len(problems); more > 0 {
		problems = append(problems, fmt.Sprintf("shards are missing beyond those named: %d more", more))
	}
	return problems
}
