package lab

import (
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
)

// An object waives a rule with driftgate/waive.RULE: REASON, and may end that with driftgate/waive-until.RULE: VERSION.
const (
	waiveAnnotation = "driftgate/waive."
	untilAnnotation = "driftgate/waive-until."
)

func (s *Session) noteWaivers(manifests []object.Manifest) {
	for _, manifest := range manifests {
		for key := range object.Map(manifest.Object, "metadata", "annotations") {
			rule, isWaiver := strings.CutPrefix(key, waiveAnnotation)
			waiver := result.Waiver{
				Rule: rule, Object: manifest.Ref().String(),
				Reason: strings.TrimSpace(object.Annotation(manifest.Unstructured, key)),
				Until:  object.Annotation(manifest.Unstructured, untilAnnotation+rule),
			}
			switch {
			case !isWaiver || slices.Contains(s.Waivers, waiver):
			case waiver.Reason == "":
				s.Note("The annotation " + key + " on " + waiver.Object + " waives nothing: its value must be the reason.")
			default:
				s.Waivers = append(s.Waivers, waiver)
			}
		}
	}
}
