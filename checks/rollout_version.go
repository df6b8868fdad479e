package checks

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/driftgate/driftgate/internal/lab"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/source/locate"
)

const restartsOnce = " Taking this change restarts the pods once."

var versionRollout = Rule{
	Name: "version-rollout", Severity: result.Error,
	Title: "Only the chart's version changed, and a workload replaced its pods",
	Why:   "Every release of the chart redeploys this workload, even one that changes nothing in it.",
	Mend:  "Keep the chart's version out of the pod template; it does no harm on the workload's own metadata." + restartsOnce,
	More: "The usual causes are the helm.sh/chart label, which helm create puts on pods, and a checksum over a whole ConfigMap, labels included. " +
		"Under Flux with a Git or OCI source, each commit or digest gives the chart a new version.",
}

var versionBreaksUpgrade = Rule{
	Name: "version-breaks-upgrade", Severity: result.Error,
	Title: "Only the chart's version changed, and the upgrade failed",
	Why:   "Whoever installs this version cannot upgrade to the next one.",
	Mend:  "Keep the chart's version out of selectors, claim templates, Job templates and other fields that cannot change.",
	More: "Under Flux the version is also given a suffix of + and 12 hex digits, as a Git or OCI source does, which no label may hold. " +
		"With no source in the SPEC, a finding that needs the suffix is a warning.",
}

func (e *experiment) bumpVersion(ctx context.Context) error {
	current, err := semver.NewVersion(e.Release.Chart.Version)
	if err != nil {
		return fmt.Errorf("chart version %q: %w", e.Release.Chart.Version, err)
	}
	next := fmt.Sprintf("%d.%d.%d", current.Major(), current.Minor(), current.Patch()+1)
	if e.Spec.Source.TracksRevisions() {
		next = lab.WithRevision(next)
	}
	if err := e.tryVersion(ctx, next, ""); err != nil || !e.Spec.MayTrackRevisions() {
		return err
	}
	return e.tryVersion(ctx, lab.WithRevision(next), "only a Git or OCI source adds this suffix; say which yours is with flux:source=")
}

// tryVersion upgrades to a version. With a doubt, its findings are warnings.
func (e *experiment) tryVersion(ctx context.Context, version, doubt string) error {
	in := e.plain()
	in.Version = version
	before, failure, err := e.step(ctx, in)
	if err != nil {
		return err
	}
	doubted := func(f result.Finding) result.Finding {
		if doubt != "" {
			f.Severity, f.SeverityReason = result.Warning, doubt
		}
		return f
	}
	for _, ref := range object.Sorted(e.state.Live) {
		if causes := e.restarts(before, ref); len(causes) > 0 && !e.Found(versionRollout.Name, ref) {
			e.Find(ref, causes, doubted(e.rolloutFinding(ref, causes)))
		}
		if e.renamed(before, ref) {
			f := versionRollout.finding("A new chart version alone gives it another name, so it is deleted and created anew.")
			f.Mend = "Keep the chart's version out of the workload's name." + restartsOnce
			e.Find(ref, nil, doubted(f))
			e.Findings[len(e.Findings)-1].Object = versionless(ref)
		}
	}
	if failure == nil {
		return nil
	}
	for _, ref := range object.Sorted(failure.Reasons) {
		switch {
		case e.Found(versionBreaksUpgrade.Name, ref):
		case e.Doomed[ref]:
			e.Skip(result.NotChecked{Check: rolloutName, Object: ref.String(), Reason: doomedReason})
		case e.always != nil && e.always.Reasons[ref] != "":
			e.Doomed[ref] = true
			e.FindFailure(ref, failure, e.alwaysFailsFinding(ref))
		default:
			f := versionBreaksUpgrade.finding("With nothing changed but the chart's version, the upgrade fails.")
			if invalidForPlus.MatchString(failure.Reasons[ref]) {
				f.Mend = `Pass the version through replace "+" "_" wherever it goes in a label or a name.`
			}
			f.Diff = e.Excerpt(ref, named(object.Diff(before.Rendered[ref], e.state.Rendered[ref]).Except(e.Unstable[ref]), failure.Reasons[ref]))
			e.FindFailure(ref, failure, doubted(f))
			// A name with the version in it would make the finding a new one at every release.
			last := &e.Findings[len(e.Findings)-1]
			last.Object = strings.ReplaceAll(last.Object, version, "*")
		}
	}
	return nil
}

// renamed reports whether a workload has taken the place of one that is gone, and that has not been told yet.
func (e *experiment) renamed(before lab.State, ref object.Ref) bool {
	if before.Rendered[ref] != nil || !object.Rolls(e.state.Live[ref]) {
		return false
	}
	name := versionless(ref)
	told := slices.ContainsFunc(e.Findings, func(f result.Finding) bool {
		stem, anyName := strings.CutSuffix(f.Object, "*")
		return f.Object == name || f.Rule == unstableRender.Name && anyName && strings.HasPrefix(ref.String(), stem)
	})
	return !told && slices.ContainsFunc(object.Sorted(before.Live), func(old object.Ref) bool {
		return old.GroupKind == ref.GroupKind && e.state.Rendered[old] == nil
	})
}

var versionInName = regexp.MustCompile(`v?\d+[-.]\d+[-.]\d+.*|[^-]*$`)

// versionless is the part of a name that the next version will have too: what comes before a version, or else before the last word.
func versionless(ref object.Ref) string {
	return ref.Kind + "/" + ref.Name[:versionInName.FindStringIndex(ref.Name)[0]] + "*"
}

const doomedReason = "every upgrade of it fails, for a cause that has its own finding"

func (e *experiment) alwaysFailsFinding(ref object.Ref) result.Finding {
	f := versionBreaksUpgrade.finding("The upgrade to a new version fails, and so does one with nothing changed at all.")
	switch live := e.state.Live[ref]; {
	case live != nil && sandbox.Aggregated(live):
		f.Mend = leaveRulesOut
	case strings.Contains(e.always.Reasons[ref], "already exists"):
		f.Mend = "Add before-hook-creation to the hook's helm.sh/hook-delete-policy."
	case e.Spec.Replace:
		f.Mend = "This object cannot be replaced whole: upgrade without force."
	default:
		f.Mend = installFails.Mend
	}
	return f
}

var (
	invalidForPlus = regexp.MustCompile(`Invalid value: "[^"]*\+[0-9a-f]{12}`)
	checksum       = regexp.MustCompile(`^[0-9a-f]{8,}$`)
)

func (e *experiment) rolloutFinding(ref object.Ref, causes object.Changes) result.Finding {
	f := versionRollout.finding("A new chart version alone replaces its pods, because it changes " + fieldsOf(causes) + ".")
	if e.Spec.Source.TracksRevisions() {
		f.Message += " Flux gives the chart a new version for each commit or digest, so one changed image tag rolls everything that carries the version."
	}
	f.Diff = e.Excerpt(ref, causes)
	first := causes[0]
	switch value, _ := first.New.(string); {
	case checksum.MatchString(value):
		f.Mend = `Hash only the data, not the labels around it: (include (print $.Template.BasePath "/FILE") . | fromYaml).data | toYaml | sha256sum.` + restartsOnce
	case first.Path.Last() == "image":
		f.Mend = "Take the image tag from .Chart.AppVersion or from a value, not from .Chart.Version."
	case first.Path.Has("labels", "annotations"):
		f.Patch = e.dropPatch(ref, causes)
	}
	return f
}

// dropPatch takes out the labels, or annotations, that stand beside the first cause.
func (e *experiment) dropPatch(ref object.Ref, causes object.Changes) string {
	first := causes[0].Path
	place, found := e.Locate(ref, first)
	if !found {
		return ""
	}
	var keys []string
	for _, cause := range causes {
		if cause.Path.Within(first[:len(first)-1]) {
			keys = append(keys, cause.Path.Last())
		}
	}
	return locate.DropEntries(place, e.FileName(place.File.Path), keys)
}
