package checks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
)

// Advice has its code between backticks, so that Markdown keeps each piece whole.
const (
	changeWhatIsNamed = "Change what the error names."
	leaveRulesOut     = "Leave `rules` out of an aggregated ClusterRole: the control plane writes them."
	restartsOnce      = " Taking this change restarts the pods once."
	// Client-side apply deletes list items by key.
	upgradeTwice = "Under client-side apply, as in Helm 3, the upgrade that drops one of two entries removes both, and the next upgrade puts the other back."
)

// adviceFor returns the fix for an object's error; empty if nothing is known of its cause.
func adviceFor(run *record.Run, ref object.Ref, reason string) string {
	switch record.RefusalOf(reason) {
	case record.NotOwned:
		return adoptionAdvice(run, ref)
	case record.InjectedCAConflict:
		return "Leave `caBundle` out of the template when it is blank: a hook or an injector fills it, as driftgate did here, and then owns the field."
	case record.FieldConflict:
		return conflictAdvice(run, ref)
	case record.RepeatedObject:
		return "Render each object once: Flux refuses a release that has one twice."
	case record.RepeatedKey:
		return "List each key once. Of an env var, keep the last entry, which is the one that the container gets. " + upgradeTwice
	case record.UnknownKind:
		return unknownKindAdvice(run, reason)
	case record.UnknownField:
		return "Correct or remove the unknown field: server-side apply refuses it, and Helm 3 silently drops it."
	case record.WrongKubeVersion:
		return "Widen `kubeVersion` in Chart.yaml, or pass `--kube-version` with the version that you run."
	case record.AnnotationsTooLong:
		return "Set the sync option `ServerSideApply=true`, on the Application or as an annotation on this object: client-side apply copies the object into an annotation."
	case record.TooLarge:
		return sizeAdvice(run, ref)
	}
	return ""
}

func adoptionAdvice(run *record.Run, ref object.Ref) string {
	const adopt = "have users adopt it first, with `helm upgrade --take-ownership`, or with `kubectl label` and `kubectl annotate` and the keys that the error names."
	wasInCRDFolder := run.Upgrade != nil &&
		slices.ContainsFunc(run.Upgrade.Before.Manifests, func(m object.Manifest) bool { return m.Ref() == ref && m.FromCRDFolder() })
	earlier := run.Install.Earlier[ref]
	switch {
	case wasInCRDFolder:
		return "Helm does not own what it installed from crds/. Keep the CRD there, or " + adopt
	case earlier != nil && object.IsHook(earlier):
		return "Helm does not own what a hook made. Give the object a new name, keep it a hook, or " + adopt
	}
	return "The object exists, and this release does not own it. Give it another name, or " + adopt
}

func conflictAdvice(run *record.Run, ref object.Ref) string {
	if run.Install.Controls[ref].Aggregated {
		return leaveRulesOut
	}
	return "Another field manager owns the field that the error names. If a controller sets it, leave it out of the template. " +
		"If the chart must set it, Helm 4 takes it over with `helm upgrade --force-conflicts --server-side=true`."
}

// unknownKindAdvice goes by where the chart has the kind's CRD. Moving one that is installed would delete it, or be refused.
func unknownKindAdvice(run *record.Run, reason string) string {
	manifests := run.Install.All()
	i := slices.IndexFunc(manifests, func(m object.Manifest) bool {
		return m.Ref().GroupKind == object.CRDKind && strings.Contains(reason, fmt.Sprintf("kind %q", object.DefinedKind(m.Unstructured).Kind))
	})
	if i < 0 {
		return "Use an API version that the cluster serves. If a CRD defines the kind, give it with `--crds`."
	}
	switch {
	case manifests[i].FromCRDFolder() && run.Installed():
		return crdFolderFix(run)
	case manifests[i].FromCRDFolder():
		return "Use an API version that the chart's CRD serves."
	case run.Install.Earlier != nil:
		return "Helm cannot install a CRD and its objects from templates/ in one go. Make the objects `post-install,post-upgrade` hooks, or put them in another chart. " +
			"Do not move the CRD to crds/: an upgrade does not install from there, and deletes what leaves templates/."
	}
	return "Helm cannot install a CRD and its objects from templates/ in one go. If no release has the CRD yet, move it to crds/. " +
		"Otherwise make the objects `post-install,post-upgrade` hooks, or put them in another chart."
}

func sizeAdvice(run *record.Run, ref object.Ref) string {
	if ref != run.Ref() {
		return "The API server takes at most 1 MiB in a ConfigMap or Secret. Split the object, or put its content in an image or a volume."
	}
	names := slices.SortedFunc(maps.Keys(run.FileSizes), func(a, b string) int {
		return cmp.Or(cmp.Compare(run.FileSizes[b], run.FileSizes[a]), cmp.Compare(a, b))
	})
	advice := "Helm stores the chart's files and the rendered manifests in one Secret, which holds 1 MiB after compression. " +
		"List what no template reads in .helmignore, or move large objects to another chart."
	var largest []string
	for _, name := range names[:min(len(names), 3)] {
		largest = append(largest, fmt.Sprintf("%s (%d KiB)", name, (run.FileSizes[name]+1023)>>10))
	}
	if len(largest) > 0 {
		advice += " The largest files are " + strings.Join(largest, ", ") + "."
	}
	return advice
}

// repeatsEnv reports whether a container of the workload, as rendered, names an env var twice.
func repeatsEnv(rendered object.Set, ref object.Ref) bool {
	workload := rendered[ref]
	if workload == nil {
		return false
	}
	spec := object.Map(workload.Object, append(object.PodTemplatePath(workload), "spec")...)
	return slices.ContainsFunc(slices.Concat(object.Items(spec, "initContainers"), object.Items(spec, "containers")), func(container map[string]any) bool {
		env, names := object.Items(container, "env"), map[string]bool{}
		for _, entry := range env {
			names[object.Text(entry, "name")] = true
		}
		return len(names) < len(env)
	})
}
