package checks

import (
	"slices"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var upgradeDiverges = rule{applies: upgradedAndInstalled, find: findDivergence, Rule: Rule{
	Name: "upgrade-diverges", Severity: result.Error,
	Title: "After the upgrade, an object differs from a fresh install of the same version",
	Why:   "The upgrade reports success, yet old and new installs of one version behave differently.",
	Mend:  "State the field explicitly, so that the upgrade overwrites it, or give the object a new name.",
	More: "Only fields on which two fresh installs agree count. A value that the chart itself renders differently for an upgrade, " +
		"through lookup or .Release.IsUpgrade, does not, unless it leaves a key blank or out. With --installed-by, this shows the fields that the old manager keeps. " +
		"For a CRD in crds/ it is a warning in the chart's own repository, and descriptions do not count.",
}}

func upgradedAndInstalled(run *record.Run) bool {
	return upgraded(run) && run.Installed()
}

func findDivergence(run *record.Run) []finding {
	var findings []finding
	upgrade, fresh := run.Upgrade, run.Install.State
	diverged := upgrade.Divergence(fresh, run.Repeat.Unstable())
	for _, manifest := range upgrade.After.Manifests {
		ref := manifest.Ref()
		if wentWithData(upgrade, ref) {
			continue
		}
		if fresh.Live[ref] != nil && upgrade.After.Live[ref] == nil {
			findings = append(findings, divergent(run, manifest, nil, "A fresh install has this object, and the upgrade does not create it."))
		}
		changes := diverged[ref]
		if upgrade.SecondInstall != nil {
			changes = changes.Where(notMadeUp(object.Diff(fresh.Live[ref], upgrade.SecondInstall.Live[ref])))
		}
		if manifest.FromCRDFolder() {
			changes = changes.Where(func(c object.Change) bool { return !isDescription(c.Path) })
		}
		blank := blankKeys(run, ref).Except(changes)
		if len(blank) > 0 {
			findings = append(findings, finding{
				ref: ref, fields: blank, message: "A fresh install fills " + fieldsOf(blank) + ", and the upgrade leaves it blank or out.",
				fix: "Where lookup finds the object without this key, fall back on what a fresh install gets.",
			})
		}
		if len(changes) > 0 {
			findings = append(findings, divergent(run, manifest, changes, "After the upgrade it differs from a fresh install (-) in "+fieldsOf(changes)+"."))
		}
	}
	for _, manifest := range upgrade.Before.Manifests {
		ref := manifest.Ref()
		live := upgrade.After.Live[ref]
		leftBehind := upgrade.After.Rendered[ref] == nil && object.Present(live)
		if leftBehind && !object.IsHook(live) && !manifest.FromCRDFolder() && !slices.Contains(upgrade.Kept, ref) {
			findings = append(findings, divergent(run, manifest, nil, "This version no longer has the object, and the upgrade leaves it behind."))
		}
	}
	return findings
}

// wentWithData reports whether the upgrade deleted an object, its CRD or its namespace, which upgrade-deletes-data tells.
func wentWithData(upgrade *record.Upgrade, ref object.Ref) bool {
	return slices.ContainsFunc(upgrade.Deleted, func(deleted object.Ref) bool {
		was := upgrade.Before.Live[deleted]
		definedIt := deleted.GroupKind == object.CRDKind && was != nil && object.DefinedKind(was) == ref.GroupKind
		return deleted == ref || definedIt || deleted.GroupKind == object.NamespaceKind && deleted.Name == ref.Namespace
	})
}

// blankKeys returns the keys of a Secret or a ConfigMap that a fresh install fills and keeps, and that the upgrade from the base does not.
func blankKeys(run *record.Run, ref object.Ref) object.Changes {
	upgraded := run.Upgrade.After.Live[ref]
	if ref.GroupKind != object.SecretKind && ref.GroupKind != object.ConfigMapKind || upgraded == nil || run.Repeat == nil {
		return nil
	}
	isBlank := func(value any) bool { return value == nil || value == "" }
	kept := object.Content(run.Repeat.First.After.Live[ref])
	return object.Diff(run.Install.Live[ref], upgraded).Where(func(c object.Change) bool {
		return c.Path[0].Key == "data" && !isBlank(c.Old) && isBlank(c.New) && !isBlank(c.Path.In(kept))
	})
}

// notMadeUp keeps a change unless it is in a field that the server makes up, such as a Job's selector.
// If it makes up the name of a list item, as for a Pod's token volume, that goes for the whole list.
func notMadeUp(madeUp object.Changes) func(object.Change) bool {
	for i, c := range madeUp {
		last := len(c.Path) - 1
		if c.Path[last].Item && (c.Old == nil || c.New == nil) {
			madeUp[i].Path = c.Path[:last]
		}
	}
	return func(c object.Change) bool { return c.New == object.Headless || !madeUp.Touch(c) }
}

// isDescription reports whether a field of a CRD only describes. A property can be named description too.
func isDescription(path object.Path) bool {
	properties := 0
	for i := len(path) - 2; i >= 0 && path[i].Key == "properties"; i-- {
		properties++
	}
	return path.Last() == "description" && properties%2 == 0
}

func divergent(run *record.Run, manifest object.Manifest, changes object.Changes, message string) finding {
	f := finding{ref: manifest.Ref(), fields: changes, shown: changes, message: message}
	was := run.Upgrade.Before.Rendered[f.ref]
	switch {
	case manifest.FromCRDFolder():
		f.fix, f.circumstance = crdFolderFix(run), result.InCRDFolder
	case run.Upgrade.InstalledBy != "":
		f.fix = "What " + run.Upgrade.InstalledBy + " wrote stays after the migration. Drop this in a release before the migration, and then migrate with nothing changed."
	case f.ref.GroupKind == object.SecretKind && was != nil && was.Object["stringData"] != nil:
		f.fix = "A key dropped from `stringData` stays in `data`. First release a version that has the same keys under `data`, with `b64enc`; drop the key after that."
	case len(changes) > 0 && changes[0].Path.Has("env") && repeatsEnv(run.Upgrade.Before.Rendered, f.ref):
		f.fix = "The base lists this env var twice. " + upgradeTwice + " Tell users to upgrade twice, or to use server-side apply."
	case len(changes) > 0 && changes[0].Path.Has("ports"):
		f.fix = "Client-side apply merges ports by number alone, so it cannot add a second protocol on one number. Use another Service for it, or server-side apply."
	}
	return f
}

func crdFolderFix(run *record.Run) string {
	apply := "`helm show crds CHART --version " + run.Version + " | kubectl apply --server-side --force-conflicts -f -`"
	switch {
	case !run.Deployed:
		return "This reconciler does not upgrade crds/. In the release notes, tell users to run this first: " + apply
	case run.Under.CRDSetting() != "":
		return "This release does not upgrade the chart's crds/. Set `" + run.Under.CRDSetting() + "`."
	}
	return "Helm does not upgrade crds/. Run this before the upgrade: " + apply
}
