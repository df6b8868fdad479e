package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/lab"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/trial"
)

const driftName = "drift"

var drift = Check{Name: driftName, Rules: []Rule{driftStuck, driftSurvives, autoscalerFight, finalizerLost}, Run: runDrift}

var driftStuck = Rule{
	Name: result.DriftStuck, Severity: result.Warning,
	Title: "After a manual edit, the reconciler fails or flaps in every round",
	Why:   "Nothing is corrected, and later releases can fail too, until someone repairs the object by hand.",
	Mend:  "Use the setting that the finding names, which was tried. Or undo the edit with kubectl, or delete the object and let it be re-created.",
	More: "Most of these belong to the reconciler, not the chart: renumbering a Service port wedges all four at their defaults. " +
		"It is an error when the same edit converged in the base, and under --strict-drift.",
}

var driftSurvives = Rule{
	Name: result.DriftSurvives, Severity: result.Warning,
	Title: "The reconciler is content, and some of a manual edit is still there",
	Why:   "The cluster differs from the chart, and nothing says so.",
	Mend:  "Use the setting that the finding names, which was tried. Or undo the edit with kubectl.",
	More:  "At their defaults, all four leave what an edit added: an env var, a port, a label, a sidecar.",
}

func runDrift(ctx context.Context, s *lab.Session) error {
	for _, ref := range object.Sorted(s.Unsettled) {
		s.Skip(result.NotChecked{Check: driftName, Object: ref.String(), Reason: "the reconciler is not content with it even without an edit"})
	}
	if err := tryAutoscalers(ctx, s); err != nil {
		return err
	}
	if err := tryFinalizers(ctx, s); err != nil {
		return err
	}
	trials, err := planTrials(ctx, s)
	if err != nil {
		return err
	}
	if err := trial.Run(ctx, trials, s.Compared == nil); err != nil {
		return err
	}
	scaled := autoscalers(s.Fresh)
	for _, t := range trials {
		_, autoscaled := scaled[t.Subject.Ref()]
		recordTrial(s, t, autoscaled && len(t.Edited) > 0 && len(t.Edited.Except(replicasField)) == 0)
	}
	if len(s.Trials) == 0 {
		s.Skip(result.NotChecked{Check: driftName, Blocking: s.Demands(driftName) || len(s.Edits) > 0, Reason: "no edit could be made to any object"})
	}
	return awaitReadyAgain(ctx, s)
}

func planTrials(ctx context.Context, s *lab.Session) ([]*trial.Trial, error) {
	own := slices.Concat(s.Edits, s.ExtraEdits)
	fromCRDFolder := map[object.Ref]bool{}
	for _, manifest := range s.Fresh.Manifests {
		fromCRDFolder[manifest.Ref()] = manifest.FromCRDFolder()
	}
	var trials []*trial.Trial
	schemas := schemaCache{}
	for _, subject := range s.Subjects {
		edits := slices.DeleteFunc(slices.Clone(own), func(e edit.Edit) bool { return e.Object != subject.Ref().String() })
		if len(s.Edits) == 0 && !fromCRDFolder[subject.Ref()] {
			usual, err := catalogueFor(ctx, s, subject, schemas)
			if err != nil {
				return nil, err
			}
			edits = append(edits, slices.DeleteFunc(usual, func(e edit.Edit) bool {
				return slices.ContainsFunc(edits, func(mine edit.Edit) bool { return mine.ID == e.ID })
			})...)
		}
		for _, e := range edits {
			trials = append(trials, &trial.Trial{Subject: subject, Edit: e})
		}
	}
	// The config's edits are for whichever chart has the object; a file's are for this one.
	for _, e := range s.Edits {
		if !slices.ContainsFunc(s.Fresh.Manifests, func(m object.Manifest) bool { return m.Ref().String() == e.Object }) {
			s.Skip(result.NotChecked{Check: driftName, Object: e.Object, Reason: fmt.Sprintf("the edit %s names an object that the release does not have", e.ID)})
		}
	}
	return onlyCompared(s, trials), nil
}

// onlyCompared spares a base the trials whose verdict would change nothing.
func onlyCompared(s *lab.Session, trials []*trial.Trial) []*trial.Trial {
	if s.Compared == nil {
		return trials
	}
	found := map[[2]string]bool{}
	for _, f := range s.Compared.Findings {
		found[[2]string{f.Object, f.Edit}] = true
	}
	return slices.DeleteFunc(trials, func(t *trial.Trial) bool { return !found[[2]string{t.Subject.Ref().String(), t.Edit.ID}] })
}

type schemaCache map[schema.GroupVersionKind]*apiextensionsv1.JSONSchemaProps

func catalogueFor(ctx context.Context, s *lab.Session, subject *trial.Subject, schemas schemaCache) ([]edit.Edit, error) {
	kind := subject.Installed.GroupVersionKind()
	if _, cached := schemas[kind]; !cached {
		crd, err := s.Sandbox.Definition(ctx, kind.GroupKind())
		if err != nil {
			return nil, err
		}
		schemas[kind] = nil
		for i := 0; crd != nil && i < len(crd.Spec.Versions); i++ {
			if version := crd.Spec.Versions[i]; version.Name == kind.Version && version.Schema != nil {
				schemas[kind] = version.Schema.OpenAPIV3Schema
			}
		}
	}
	edits := edit.For(edit.Subject{Live: subject.Installed, Desired: subject.Desired, Schema: schemas[kind], Custom: sandbox.Custom(kind.GroupKind())})
	if sandbox.Aggregated(subject.Installed) {
		// The control plane would undo these before the reconciler could.
		edits = slices.DeleteFunc(edits, func(e edit.Edit) bool { return len(e.Patch) > 0 && strings.HasPrefix(e.Patch[0].Path, "/rules") })
	}
	return edits, nil
}

// recordTrial leaves what concerns only an autoscaled workload's replicas to autoscaler-fight.
func recordTrial(s *lab.Session, t *trial.Trial, autoscaled bool) {
	ref := t.Subject.Ref()
	if t.Refused != "" {
		if slices.ContainsFunc(slices.Concat(s.Edits, s.ExtraEdits), func(e edit.Edit) bool { return e.ID == t.Edit.ID && e.Object == t.Edit.Object }) {
			s.Skip(result.NotChecked{Check: driftName, Object: ref.String(), Reason: fmt.Sprintf("the edit %s could not be made: %s", t.Edit.ID, t.Refused)})
		}
		return
	}
	if autoscaled && t.Verdict == result.Survived {
		t.Verdict, t.Remedy = result.Ignored, nil
	}
	recorded := result.Trial{
		Edit: t.Edit.ID, Object: ref.String(), Group: ref.Group, Namespace: ref.Namespace, Reconciler: s.Spec.Text, Verdict: t.Verdict,
		Command: t.Edit.Kubectl(t.Subject.Installed), Detail: t.Reason, Remedy: t.Remedy, Approximate: s.Sandbox.IsStub(ref.GroupKind),
	}
	edited := t.Edited.Where(func(c object.Change) bool { return !object.Allocated(t.Subject.Desired, c) })
	if len(edited) > 0 {
		recorded.Field, edited = edited[0].Path.String(), edited[:1]
	}
	s.Trials = append(s.Trials, recorded)
	if t.Failed() && !autoscaled {
		s.Find(ref, edited, trialFinding(s, t))
	}
}

func trialFinding(s *lab.Session, t *trial.Trial) result.Finding {
	f := driftStuck.finding("After this edit, every correction fails.")
	switch {
	case t.Verdict == result.Flapping:
		f.Message = "After this edit, every correction succeeds and the drift is back."
	case t.Verdict == result.Survived && t.Edit.Delete:
		f = driftSurvives.finding("After it is deleted, the object does not come back as it was.")
	case t.Verdict == result.Survived:
		f = driftSurvives.finding("This edit is still there after the reconciler has run.")
	}
	if t.Last.KnownIssue != "" {
		f.Message += " " + t.Last.KnownIssue
	}
	f.Edit, f.Detail, f.Remedy = t.Edit.ID, t.Reason, t.Remedy
	// Ports that the server picked, and values that a template made up, differ from run to run.
	f.Diff = s.Excerpt(t.Subject.Ref(), t.Edited.Where(func(c object.Change) bool { return !object.Allocated(t.Subject.Desired, c) }))
	f.Mend = "No setting undid it. Undo the edit with kubectl, or delete the object and let it be re-created."
	switch {
	case t.Remedy != nil:
		f.Mend = "Tried, and it converged: " + t.Remedy.Setting + "."
	case s.Sandbox.LookedUp(t.Subject.Ref()) && t.Verdict == result.Survived:
		f.Mend = "No setting undid it, since the chart reads this object back with lookup. Put the old content back with kubectl."
	}
	return f
}

// awaitReadyAgain demands, of real pods, that the trials have left them able to run.
func awaitReadyAgain(ctx context.Context, s *lab.Session) error {
	failure, err := lab.AsFailure(s.Attempt(func() error { return s.Sandbox.AwaitReady(ctx, object.Objects(s.Fresh.Manifests)) }))
	if failure == nil {
		return err
	}
	for _, ref := range object.Sorted(failure.Reasons) {
		f := driftStuck.finding("Every edit has been undone, yet the workload does not become ready again.")
		f.Severity, f.SeverityReason, f.Mend = result.Error, "its real pods are not ready", "See the events: the workload must survive being restarted."
		s.FindFailure(ref, failure, f)
	}
	return nil
}
