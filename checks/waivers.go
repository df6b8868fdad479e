package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

// An object waives a rule with driftgate/waive.RULE: REASON, and may end that with driftgate/waive-until.RULE: VERSION.
const (
	waiveAnnotation = "driftgate/waive."
	untilAnnotation = "driftgate/waive-until."
)

// annotatedWaivers returns the waivers on the release's objects, and a note for each annotation that is none.
func annotatedWaivers(run *record.Run) (waivers []result.ObjectWaiver, notes []string) {
	if run.Install == nil {
		return nil, nil
	}
	for _, manifest := range run.Install.All() {
		ref := manifest.Ref()
		for _, key := range slices.Sorted(maps.Keys(object.Map(manifest.Object, "metadata", "annotations"))) {
			rule, isWaiver := strings.CutPrefix(key, waiveAnnotation)
			waiver := result.ObjectWaiver{Group: ref.Group, Namespace: ref.Namespace, Waiver: result.Waiver{
				Rule: rule, Object: ref.String(),
				Reason: strings.TrimSpace(object.Annotation(manifest.Unstructured, key)),
				Until:  object.Annotation(manifest.Unstructured, untilAnnotation+rule),
			}}
			if !isWaiver || slices.Contains(waivers, waiver) {
				continue
			}
			_, err := semver.NewVersion(waiver.Until)
			switch {
			case waiver.Reason == "":
				notes = append(notes, fmt.Sprintf("The annotation %s on %s waives nothing: its value must be the reason.", key, ref))
			case waiver.Until != "" && err != nil:
				notes = append(notes, fmt.Sprintf("The annotation %s on %s waives nothing: %s must be a chart version.", key, ref, untilAnnotation+rule))
			default:
				waivers = append(waivers, waiver)
			}
		}
	}
	return waivers, notes
}
