package checks

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
)

// describeChange records, for the reviewer, what the upgrade did to the objects that the server holds.
func (p *passage) describeChange() {
	change := &result.Change{Reconciler: p.Spec.Text}
	changed := differences(p.before.Live, p.after.Live)
	for _, ref := range object.Sorted(changed) {
		before, after := p.before.Live[ref], p.after.Live[ref]
		action := result.Changed
		switch {
		case before == nil:
			action = result.Added
		case after == nil:
			action = result.Removed
		case len(changed[ref].Where(func(c object.Change) bool { return !p.isChurn(c) })) == 0:
			change.VersionOnly = append(change.VersionOnly, ref.String())
			continue
		}
		change.Objects = append(change.Objects, result.ObjectChange{
			Object: ref.String(), Namespace: ref.Namespace, Action: action,
			Diff: object.UnifiedDiff(forReview(before), forReview(after), &p.Sandbox.Secrets),
		})
		if causes := object.RestartCauses(before, after); len(causes) > 0 {
			change.Restarts = append(change.Restarts, result.Restart{Object: ref.String(), Namespace: ref.Namespace, Fields: causes.Fields()})
		}
	}
	p.Change = change
}

var revisionSuffix = regexp.MustCompile(`[+_][0-9a-f]{12}`)

// isChurn reports whether a change is only the new version, or a reconciler's mark, in an object's own labels or annotations.
func (p *passage) isChurn(c object.Change) bool {
	before, _ := c.Old.(string)
	after, _ := c.New.(string)
	if c.Path[0].Key != "metadata" || before == "" || object.Tracking(c) {
		return object.Tracking(c)
	}
	before, after = revisionSuffix.ReplaceAllString(before, ""), revisionSuffix.ReplaceAllString(after, "")
	return strings.ReplaceAll(before, p.Base.Chart.Version, p.Release.Chart.Version) == after ||
		before == p.Base.AppVersion() && after == p.Release.AppVersion()
}

// forReview leaves out what differs with the reconciler or from run to run, so that one diff serves for all.
func forReview(live *unstructured.Unstructured) *unstructured.Unstructured {
	if live == nil {
		return nil
	}
	shown := live.DeepCopy()
	object.Untrack(shown)
	if ref := object.RefOf(live); ref.GroupKind == object.ServiceKind && object.Text(live.Object, "spec", "clusterIP") != object.Headless {
		unstructured.RemoveNestedField(shown.Object, "spec", "clusterIP")
		unstructured.RemoveNestedField(shown.Object, "spec", "clusterIPs")
	}
	return shown
}
