package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/crd"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var crdBreaks = rule{applies: triedUpgrade, find: findCRDBreaks, Rule: Rule{
	Name: "crd-breaks", Severity: result.Warning,
	Title: "A CRD drops a version or a field, or refuses what it took",
	Why:   "Users' manifests are then refused, or lose the field without a word. A cluster that ever stored a dropped version refuses the CRD itself.",
	Mend:  "Keep what the base took, and make the change in a new version of the API. If it is meant, say in the release notes how to migrate.",
	More: "It compares the CRDs in templates/ and crds/, whether or not the upgrade works: versions, scope, fields, types, required fields, " +
		"enums, bounds, patterns, formats, CEL rules, nullable and x-kubernetes-preserve-unknown-fields. " +
		"A new optional field, a looser rule or another description is no finding. A CEL rule that is rewritten counts " +
		"unless it only gains alternatives, loses conditions or concerns new fields. A CRD that is deleted is upgrade-deletes-data.",
}}

// breaksTold is how many breaks of one CRD a finding spells out.
const breaksTold = 5

func findCRDBreaks(run *record.Run) []finding {
	var findings []finding
	for _, ref := range object.Sorted(run.Upgrade.Before.Rendered) {
		// After an upgrade that failed, the release may still have the base's manifests.
		after := cmp.Or(run.Install.Rendered[ref], run.Upgrade.After.Rendered[ref])
		if ref.GroupKind != object.CRDKind || after == nil {
			continue
		}
		breaks, err := crd.Compare(run.Upgrade.Before.Rendered[ref], after)
		switch {
		case err != nil:
			findings = append(findings, finding{
				ref: ref, message: "It changes, and cannot be compared with the base's.", detail: err.Error(),
				fix: "Make it a valid apiextensions.k8s.io/v1 CRD with a structural schema.",
			})
		case len(breaks) > 0:
			findings = append(findings, finding{ref: ref, message: "It no longer takes all that the base took. " + tellBreaks(breaks)})
		}
	}
	return findings
}

// tellBreaks puts first what hits every object, and then the fields nearest the top, which most objects have.
func tellBreaks(breaks []crd.Break) string {
	depth := func(b crd.Break) int { return len(strings.FieldsFunc(b.Field, func(r rune) bool { return r == '.' })) }
	breaks = slices.SortedStableFunc(slices.Values(breaks), func(a, b crd.Break) int { return depth(a) - depth(b) })
	var told []string
	for _, b := range breaks[:min(len(breaks), breaksTold)] {
		told = append(told, b.String())
	}
	if more := len(breaks) - len(told); more > 0 {
		told = append(told, fmt.Sprintf("And %d more.", more))
	}
	return strings.Join(told, " ")
}
