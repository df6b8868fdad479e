package variant

import (
	"maps"
	"path"
	"slices"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/coverage"
)

// problems are what is wrong with the output of one template.
type problems struct {
	unreadable bool
	faults     int
}

// judge says whether an output has a problem that the baseline lacks, and names the template that is broken.
func (s *search) judge(result, baseline coverage.Result) (verdict, string) {
	worst := sound
	for _, name := range slices.Sorted(maps.Keys(result.Output)) {
		if result.Output[name] == baseline.Output[name] || strings.HasPrefix(path.Base(name), "_") {
			continue
		}
		now, before := s.problemsIn(result.Output[name]), s.problemsIn(baseline.Output[name])
		if now.unreadable && !before.unreadable {
			return broken, name
		}
		if now.faults > before.faults {
			worst = invalid
		}
	}
	return worst, ""
}

func (s *search) problemsIn(text string) problems {
	found, seen := s.problems[text]
	if seen {
		return found
	}
	for _, document := range releaseutil.SplitManifests(text) {
		manifests, err := object.Parse(document, "")
		found.unreadable = found.unreadable || err != nil
		for _, manifest := range manifests {
			found.faults += faultsIn(manifest)
		}
	}
	s.problems[text] = found
	return found
}
