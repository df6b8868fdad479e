package checks

import (
	"context"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/lab"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
)

var upgradeDiverges = Rule{
	Name: "upgrade-diverges", Severity: result.Error,
	Title: "After the upgrade, an object differs from a fresh install of the same version",
	Why:   "The upgrade reports success, yet old and new installs of one version behave differently.",
	Mend:  "State the field explicitly, so that the upgrade overwrites it, or give the object a new name.",
	More: "Only fields on which two fresh installs agree count. A value that the chart itself renders differently for an upgrade, " +
		"through lookup or .Release.IsUpgrade, does not. With --installed-by, this shows the fields that the old manager keeps.",
}

func (p *passage) findDivergence(ctx context.Context) error {
	diverged := map[object.Ref]object.Changes{}
	scaled := autoscalers(p.after)
	for _, manifest := range p.after.Manifests {
		ref := manifest.Ref()
		fresh := p.Fresh.Live[ref]
		switch {
		case fresh == nil:
		case p.after.Live[ref] == nil:
			f := upgradeDiverges.finding("A fresh install has this object, and the upgrade does not create it.")
			f.Mend = p.divergenceMend(manifest, nil)
			p.Find(ref, nil, f)
		default:
			onPurpose := object.Diff(p.Fresh.Rendered[ref], manifest.Unstructured)
			if _, autoscaled := scaled[ref]; autoscaled {
				onPurpose = append(onPurpose, replicasField...)
			}
			diverged[ref] = object.Diff(fresh, p.after.Live[ref]).Unordered().Except(onPurpose).Except(p.Unstable[ref]).
				Where(func(c object.Change) bool { return !object.Tracking(c) && !object.Allocated(manifest.Unstructured, c) })
		}
	}
	p.findOrphans()
	maps.DeleteFunc(diverged, func(_ object.Ref, changes object.Changes) bool { return len(changes) == 0 })
	if len(diverged) == 0 {
		return nil
	}
	// What the server makes up, such as a Job's selector, differs between two fresh installs too.
	_, again, err := p.Install(ctx, p.Release, p.Spec)
	if err != nil {
		return err
	}
	for _, manifest := range p.after.Manifests {
		ref := manifest.Ref()
		if changes := diverged[ref].Where(unlike(object.Diff(p.Fresh.Live[ref], again.Live[ref]))); len(changes) > 0 {
			f := upgradeDiverges.finding("After the upgrade it differs from a fresh install (-) in " + fieldsOf(changes) + ".")
			f.Diff, f.Mend = p.Excerpt(ref, changes), p.divergenceMend(manifest, changes)
			p.Find(ref, changes, f)
		}
	}
	return nil
}

// unlike keeps a change unless it is in a field that the server makes up. If it makes up
// the name of a list item, as for a Pod's token volume, that goes for the whole list.
func unlike(madeUp object.Changes) func(object.Change) bool {
	for i, c := range madeUp {
		if last := len(c.Path) - 1; c.Path[last].Item && (c.Old == nil || c.New == nil) {
			madeUp[i].Path = c.Path[:last]
		}
	}
	return func(c object.Change) bool { return c.New == object.Headless || !madeUp.Touch(c) }
}

func isHook(live *unstructured.Unstructured) bool {
	return object.Annotation(live, "helm.sh/hook")+object.Annotation(live, "argocd.argoproj.io/hook") != ""
}

// findOrphans reports what this version dropped and the upgrade left behind without being told to.
func (p *passage) findOrphans() {
	for _, manifest := range p.before.Manifests {
		ref := manifest.Ref()
		if live := p.after.Live[ref]; p.after.Rendered[ref] == nil && lab.Present(live) && !isHook(live) && !manifest.FromCRDFolder() && !p.reconciler.Keeps(live) {
			f := upgradeDiverges.finding("This version no longer has the object, and the upgrade leaves it behind.")
			f.Mend = p.divergenceMend(manifest, nil)
			p.Find(ref, nil, f)
		}
	}
}

func (p *passage) divergenceMend(manifest object.Manifest, changes object.Changes) string {
	switch {
	case manifest.FromCRDFolder():
		return "Helm never upgrades crds/. Move the CRD to templates/ or to a chart of its own, or raise the major version and tell users to apply it first."
	case p.InstalledBy != nil:
		return "What " + p.InstalledBy.Text + " wrote stays its own after the handover. Hand the release over unchanged, and drop this in a release before that."
	case manifest.Ref().GroupKind == object.SecretKind && p.before.Rendered[manifest.Ref()] != nil && p.before.Rendered[manifest.Ref()].Object["stringData"] != nil:
		return "A key dropped from stringData stays in data. First release a version that has the same keys under data, with b64enc; drop the key after that."
	case len(changes) > 0 && changes[0].Path.Has("ports"):
		return "Client-side apply merges ports by number alone, so it cannot add a second protocol on one number. Use another Service for it, or server-side apply."
	}
	return upgradeDiverges.Mend
}
