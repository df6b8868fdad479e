package checks

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/reference"
	"github.com/driftgate/driftgate/internal/result"
)

// describeChange tells a reviewer what the upgrade did to the objects that the server holds.
func describeChange(run *record.Run, p Presenter) *result.Change {
	if !run.Upgrade.Worked() {
		return nil
	}
	change := &result.Change{Removal: run.Upgrade.Removal}
	changed := record.Differences(run.Upgrade.Before.Live, run.Upgrade.After.Live)
	for _, ref := range object.Sorted(changed) {
		before, after := run.Upgrade.Before.Live[ref], run.Upgrade.After.Live[ref]
		action := result.Changed
		switch {
		case before == nil:
			action = result.Added
		case after == nil:
			action = result.Removed
		case !slices.ContainsFunc(changed[ref], func(c object.Change) bool { return !isVersionOnly(run, c) }):
			change.VersionOnly = append(change.VersionOnly, ref.String())
			continue
		}
		change.Objects = append(change.Objects, result.ObjectChange{
			Object: ref.String(), Namespace: ref.Namespace, Action: action,
			Diff: object.UnifiedDiff(forReview(run.Upgrade.Before, ref), forReview(run.Upgrade.After, ref), p.Secrets),
		})
		causes := object.RestartCauses(before, after)
		if len(causes) > 0 {
			change.Restarts = append(change.Restarts, result.Restart{Object: ref.String(), Namespace: ref.Namespace, Fields: causes.Fields()})
		}
	}
	if run.Upgrade.Removal != "" {
		change.Restarts = reinstalled(run.Upgrade)
	}
	for _, gone := range reference.Withdrawn(run.Upgrade.Before.Live, run.Upgrade.After.Live) {
		change.Services = append(change.Services, result.ServiceChange{
			Object: gone.Service.String(), Namespace: gone.Service.Namespace, Port: gone.Port, Successor: gone.Successor,
		})
	}
	return change
}

var revisionSuffix = regexp.MustCompile(`[+_][0-9a-f]{12}`)

// isVersionOnly reports whether a change is only the new version, or a reconciler's mark, in an object's own labels or annotations.
func isVersionOnly(run *record.Run, c object.Change) bool {
	before, _ := c.Old.(string)
	after, _ := c.New.(string)
	if c.Path[0].Key != "metadata" || before == "" || object.Tracking(c) {
		return object.Tracking(c)
	}
	base := run.Upgrade.From
	before, after = revisionSuffix.ReplaceAllString(before, ""), revisionSuffix.ReplaceAllString(after, "")
	if run.Plain() || base.Plain() {
		return false
	}
	return strings.ReplaceAll(before, base.Version, run.Version) == after || before == base.AppVersion && after == run.AppVersion
}

// forReview leaves out what differs with the reconciler or from run to run, so that one diff serves for all.
func forReview(state record.State, ref object.Ref) *unstructured.Unstructured {
	shown := object.WithoutAllocated(state.Rendered[ref], state.Live[ref]).DeepCopy()
	if shown != nil {
		object.Untrack(shown)
	}
	return shown
}
