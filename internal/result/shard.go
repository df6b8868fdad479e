package result

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
)

// Shard says which part of the targets a run took. Index counts from 1.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// Base is the commit, the path or the chart repository that the run compared with.
	Base string `json:"base,omitempty"`
	// Digest is the NamesDigest of the whole list that was split. It is empty in results from before it was added.
	Digest string `json:"digest,omitempty"`
	// Targets names this shard's part of that list.
	Targets []string `json:"targets,omitempty"`
}

// NamesDigest stands for a list of targets, in any order.
func NamesDigest(names []string) string {
	sum := sha256.Sum256([]byte(strings.Join(slices.Sorted(slices.Values(names)), "\x00")))
	return hex.EncodeToString(sum[:8])
}
