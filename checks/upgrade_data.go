package checks

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/lab"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/sandbox"
)

var upgradeDeletesData = Rule{
	Name: "upgrade-deletes-data", Severity: result.Error,
	Title: "The upgrade deleted a claim, a Namespace or a CRD",
	Why:   "What it held goes with it, and no rollback brings that back.",
	Mend:  "Keep the object under its old name. To let go of it, first release a version that annotates it with helm.sh/resource-policy: keep and, for Argo CD, argocd.argoproj.io/sync-options: Prune=false.",
	More:  "It also covers a claim that is a hook, and the claims of a removed StatefulSet whose retention policy is Delete.",
}

var contents = map[schema.GroupKind]string{
	object.ClaimKind:     "the data on its volume",
	object.NamespaceKind: "every object in it",
	object.CRDKind:       "every object of its kind",
}

// dataIn returns the live objects of a release that hold data.
func dataIn(ctx context.Context, s *lab.Session, state lab.State) ([]*unstructured.Unstructured, error) {
	made, err := s.Sandbox.Remaining(ctx)
	if err != nil {
		return nil, err
	}
	data := slices.DeleteFunc(made, func(live *unstructured.Unstructured) bool { return contents[object.RefOf(live).GroupKind] == "" })
	for _, ref := range object.Sorted(state.Live) {
		set := state.Live[ref]
		if object.Text(set.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") != "Delete" || len(object.Items(set.Object, "spec", "volumeClaimTemplates")) == 0 {
			continue
		}
		var claims []*unstructured.Unstructured
		if _, err := sandbox.Poll(ctx, collection, func() (_ bool, err error) {
			claims, err = s.Sandbox.ClaimsOf(ctx, set)
			return len(claims) > 0 && len(claims[0].GetOwnerReferences()) > 0, err
		}); err != nil {
			return nil, err
		}
		// How many of its claims exist by now is a matter of timing; the first stands for all.
		data = append(data, claims[:min(len(claims), 1)]...)
	}
	return data, nil
}

func (p *passage) findDeletedData(ctx context.Context) error {
	for _, was := range p.data {
		ref := object.RefOf(was)
		orphaned := slices.ContainsFunc(object.Items(was.Object, "metadata", "ownerReferences"), func(owner map[string]any) bool {
			return p.after.Live[object.Ref{GroupKind: object.StatefulSetKind, Namespace: ref.Namespace, Name: object.Text(owner, "name")}] == nil
		})
		var deleted bool
		if _, err := sandbox.Poll(ctx, collection, func() (bool, error) {
			live, err := p.Sandbox.Get(ctx, was)
			deleted = !lab.Present(live) || live.GetUID() != was.GetUID()
			return deleted || !orphaned, err
		}); err != nil {
			return err
		}
		if deleted {
			p.Find(ref, nil, upgradeDeletesData.finding("The upgrade deletes it, and with it "+contents[ref.GroupKind]+"."))
		}
	}
	return nil
}
