package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/reference"
	"github.com/driftgate/driftgate/internal/result"
)

var brokenReference = rule{applies: hasInstall, find: findBrokenReferences, Rule: Rule{
	Name: result.BrokenReference, Severity: result.Error,
	Title: "A selector, port, backend, scale target, role, source or dependency leads nowhere",
	Why:   "What relies on it fails, mostly without an error: traffic, scaling, permissions or an install.",
	Mend:  "Name a target that the release has, or add it.",
	More: "It is an error if the reference resolved in the base, or names a port that its target lacks. " +
		"Otherwise it warns, since something outside the release may supply the target; a prerequisite says so. " +
		"A source or a dependency of a Flux object is an error too where the repository holds the cluster's roots. " +
		"It also warns of a kind that the change newly needs, and that nothing defines.",
}}

func findBrokenReferences(run *record.Run) []finding {
	var findings []finding
	install := run.Install
	links, before := reference.Follow(install.Objects(), install.Around), reference.Follow(install.Earlier, install.Around)
	for _, link := range links {
		if link.Outcome == reference.Resolves || link.Outcome == reference.Nowhere && slices.Contains(install.Neighbours, link.To.Object) {
			continue
		}
		resolved := link.ResolvedIn(before, links)
		if !resolved && (link.Outcome == reference.Outside || link.Outcome == reference.Nowhere && mayLeadToAnotherUnit(install, link)) {
			continue
		}
		f := finding{
			ref: link.From, fields: object.Changes{{Path: link.Field}}, message: describeLink(link),
			causes: []string{fmt.Sprint(link.Role, " ", link.To, " ", link.To.Port)}, ownCauses: true,
		}
		switch {
		case link.Outcome == reference.LacksPart:
			f.fix = "Use one of the ports that are there, or add this one."
		case resolved:
			f.message += " It resolved in the base."
		default:
			f.circumstance = result.MayBeElsewhere
			f.fix = "Correct it. If something else supplies the target, list that under prerequisites, or waive this."
		}
		findings = append(findings, f)
	}
	return append(findings, findNewKinds(run)...)
}

// mayLeadToAnotherUnit reports whether a unit whose objects or pods are not known here deploys where the link leads.
func mayLeadToAnotherUnit(install *record.Install, link reference.Link) bool {
	namespace := cmp.Or(link.To.Object.Namespace, link.From.Namespace)
	return slices.Contains(install.SharedNamespaces, namespace) || link.To.Selector != "" &&
		slices.ContainsFunc(install.Neighbours, func(ref object.Ref) bool {
			return ref.Namespace == namespace && ref.Group == object.StatefulSetKind.Group
		})
}

func describeLink(link reference.Link) string {
	switch {
	case link.Outcome == reference.LacksPart && len(link.Ports) == 0:
		return fmt.Sprintf("Its %s names port %s of %s, where no port has a name.", link.Role, link.To.Port, link.To)
	case link.Outcome == reference.LacksPart:
		return fmt.Sprintf("Its %s names port %s of %s, where there is only %s.", link.Role, link.To.Port, link.To, some(link.Ports))
	case link.To.Selector != "":
		return fmt.Sprintf("Its %s, %s, matches no pod of the release's workloads.", link.Role, link.To.Selector)
	case link.To.Object.Namespace != "" && link.To.Object.Namespace != link.From.Namespace:
		return fmt.Sprintf("Its %s is %s in namespace %s, which the release does not have.", link.Role, link.To, link.To.Object.Namespace)
	}
	return fmt.Sprintf("Its %s is %s, which the release does not have.", link.Role, link.To)
}

// findNewKinds reports, on its first object, each kind that nothing defines and that the base did not take for granted.
func findNewKinds(run *record.Run) []finding {
	install := run.Install
	if install.Earlier == nil {
		return nil
	}
	var findings []finding
	fix := "Put the object behind a value or a test of `.Capabilities.APIVersions`, or ship the CRD. If it is always there, give it with --crds."
	if run.Deployed {
		fix = "Deploy its CRD first. If something outside this repository does, give it with --crds."
	}
	now := object.Sorted(install.Objects())
	for _, kind := range install.Stubs {
		declared := slices.ContainsFunc(install.APIVersions, func(api string) bool { return strings.HasPrefix(api, kind.Group+"/") })
		first := slices.IndexFunc(now, func(ref object.Ref) bool { return ref.GroupKind == kind })
		inUse := slices.ContainsFunc(install.Neighbours, func(ref object.Ref) bool { return ref.GroupKind == kind })
		if declared || inUse || first < 0 || takesForGranted(install.Earlier, kind) {
			continue
		}
		findings = append(findings, finding{
			ref: now[first], circumstance: result.NeedsCRD, causes: []string{kind.String()},
			message: "The release now needs the kind " + kind.String() + ", and nothing defines it. Whoever lacks that CRD cannot install or upgrade.",
			fix:     fix,
		})
	}
	return findings
}

// takesForGranted reports whether a version has objects of a kind, and not its CRD.
func takesForGranted(objects object.Set, kind schema.GroupKind) bool {
	used := false
	for ref, obj := range objects {
		if ref.GroupKind == object.CRDKind && object.DefinedKind(obj) == kind {
			return false
		}
		used = used || ref.GroupKind == kind
	}
	return used
}
