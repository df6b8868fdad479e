package checks

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

var finalizerLost = rule{applies: hasDrift, find: findLostFinalizers, skip: skipFinalizers, Rule: Rule{
	Name: "finalizer-lost", Severity: result.Error,
	Title: "A reconciliation removed a finalizer that a controller had put on an object",
	Why:   "If the object is deleted before its controller notices, nothing cleans up after it.",
	Mend:  "Do not replace whole objects (force, force-replace, Replace=true). If you do not, an admission policy or an aggregated API rebuilds the object: make it keep metadata.finalizers.",
	More: "A finalizer goes on each custom resource of the release. HelmReleases and Applications that the chart did not render are watched too, " +
		"since an aggregated API can drop the finalizer of the object behind the one applied; only --pods real runs such an API.",
}}

var (
	finalizersPath = object.PathOf("metadata", "finalizers")

	removers = map[record.Action]string{
		record.Correction:  "A reconciliation",
		record.NextUpgrade: "The next upgrade",
		record.SideEffect:  "Reconciling the release's custom resources",
	}
	orphans = map[schema.GroupKind]string{
		object.HelmReleaseKind: "its whole Helm release: every object and the release Secrets",
		object.ApplicationKind: "every object of the Application",
	}
)

func findLostFinalizers(run *record.Run) []finding {
	var findings []finding
	for _, finalizer := range run.Drift.Finalizers {
		if finalizer.LostTo == "" {
			continue
		}
		removal := object.Changes{{Path: finalizersPath, Old: finalizer.Name}}
		findings = append(findings, finding{
			ref: finalizer.Ref, fields: removal, shown: removal,
			message: fmt.Sprintf("%s removes a controller's finalizer. Deleting the object then orphans %s.",
				removers[finalizer.LostTo], cmp.Or(orphans[finalizer.Ref.GroupKind], "whatever its controller made for it")),
		})
	}
	return findings
}

func skipFinalizers(run *record.Run) []result.Skip {
	var skips []result.Skip
	for _, finalizer := range run.Drift.Finalizers {
		if finalizer.Refused != "" {
			skips = append(skips, skipped(finalizer.Ref, result.NotApplicable, "no finalizer could be put on it: "+finalizer.Refused))
		}
	}
	return skips
}
