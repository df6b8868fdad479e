package checks

import (
	"context"
	"regexp"
	"strings"

	"github.com/driftgate/driftgate/internal/lab"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/sandbox"
	"github.com/driftgate/driftgate/internal/trial"
)

const installName = "install"

var install = Check{Name: installName, Rules: []Rule{installFails, neverInSync}, Run: runInstall}

var installFails = Rule{
	Name: result.InstallFails, Severity: result.Error,
	Title: "The chart does not render, or the reconciler cannot install it",
	Why:   "Nobody who uses this reconciler can install the chart.",
	Mend:  "Change what the error names.",
	More: "Server-side apply (Helm 4, Flux, and Argo CD with ServerSideApply=true) refuses unknown fields and repeated list keys, " +
		"which Helm 3 lets through. A chart that needs values and was given none is not a finding: the run exits 3.",
}

var neverInSync = Rule{
	Name: "never-in-sync", Severity: result.Error,
	Title: "Nobody edited anything, yet the reconciler sees drift or cannot compare, for ever",
	Why:   "The release never looks healthy, so real drift goes unnoticed.",
	Mend:  "State the field as the server stores it, or leave it out of the template.",
	More:  "Drift on such an object is not checked. Helm never compares: an upgrade that always fails is version-breaks-upgrade.",
}

// installMends go by what the error says.
var installMends = []struct{ sign, mend string }{
	{"duplicate entries for key", "List each name once: server-side apply refuses a repeated key, although Helm 3 takes it."},
	{"field not declared in schema", "Correct or remove the unknown field: server-side apply refuses it, and Helm 3 silently drops it."},
	{"metadata.annotations: Too long", "Set the sync option ServerSideApply=true, on the Application or as an annotation on this object: client-side apply copies it into an annotation."},
	{"chart requires kubeVersion", "Widen kubeVersion in Chart.yaml, or pass --kube-version with the version that you run."},
	{"no matches for kind", "Use an API version that the cluster serves. If the chart defines the kind itself, move its CRD to crds/: Helm cannot install a CRD and its objects from templates/ in one go."},
	{"already registered id", "Render each object once: Flux refuses a release that has one twice."},
}

// demandsValues matches the errors of required, fail and a values schema.
var demandsValues = regexp.MustCompile(`execution error at \(|values don't meet the specifications`)

func runInstall(ctx context.Context, s *lab.Session) error {
	var err error
	s.Reconciler, s.Fresh, err = s.Install(ctx, s.Release, s.Spec)
	failure, err := lab.AsFailure(err)
	switch {
	case err != nil:
		return err
	case failure != nil:
		reportInstallFailure(s, failure)
		return nil
	case len(s.Fresh.Manifests) == 0 && !s.HasHooks:
		s.Skip(result.NotChecked{Blocking: true, Reason: "the chart renders no objects with these values: " + giveValues})
		return nil
	}
	s.Installed, s.Doomed = true, map[object.Ref]bool{}
	if !s.Wants(installName) && !s.Wants(driftName) {
		return nil
	}
	return control(ctx, s)
}

const (
	giveValues    = "pass some with --values, or add ci/*-values.yaml to the chart"
	leaveRulesOut = "Leave rules out of an aggregated ClusterRole: the control plane writes them."
)

func reportInstallFailure(s *lab.Session, failure *lab.Failure) {
	switch {
	case s.Release.ValuesUnknown && !strings.Contains(failure.Text, "parse error at ("):
		s.Skip(result.NotChecked{Blocking: true, Reason: "the chart does not install without the values that cannot be read: " + failure.Error()})
		return
	case !s.Release.HasValues() && demandsValues.MatchString(failure.Text):
		s.Skip(result.NotChecked{Blocking: true, Reason: "the chart needs values and was given none: " + giveValues + " (" + failure.Reasons[s.ChartRef()] + ")"})
		return
	}
	for _, ref := range object.Sorted(failure.Reasons) {
		f := installFails.finding("The install fails.")
		for _, known := range installMends {
			if strings.Contains(failure.Reasons[ref], known.sign) {
				f.Mend = known.mend
			}
		}
		s.FindFailure(ref, failure, f)
	}
}

// control lets the reconciler look at each object before anybody has edited it.
func control(ctx context.Context, s *lab.Session) error {
	var trials []*trial.Trial
	for _, ref := range object.Sorted(s.Fresh.Live) {
		subject, err := trial.NewSubject(s.Sandbox, s.Reconciler, s.Fresh.Rendered[ref], s.Fresh.Live[ref])
		if err != nil {
			return err
		}
		trials = append(trials, &trial.Trial{Subject: subject})
	}
	err := sandbox.Each(trials, func(t *trial.Trial) (err error) {
		t.Outcome, err = t.Subject.Control(ctx)
		return err
	})
	s.Unsettled = map[object.Ref]bool{}
	scaled := autoscalers(s.Fresh)
	for _, t := range trials {
		ref := t.Subject.Ref()
		_, autoscaled := scaled[ref]
		if err != nil || t.Verdict == result.Converged || autoscaled && aboutReplicas(t.Outcome) {
			s.Subjects = append(s.Subjects, t.Subject)
			continue
		}
		if s.Unsettled[ref] = true; s.Wants(installName) && s.Spec.Compares() {
			s.Doomed[ref] = true
			reportNeverInSync(s, t)
		}
	}
	return err
}

// aboutReplicas is so when a real autoscaler has already acted, which is autoscaler-fight's to report.
func aboutReplicas(o trial.Outcome) bool {
	return strings.HasSuffix(o.Reason, ".spec.replicas") || len(o.Last.Seen) == 1 && replicasField.Touch(o.Last.Seen[0])
}

func reportNeverInSync(s *lab.Session, t *trial.Trial) {
	ref, seen := t.Subject.Ref(), t.Last.Seen
	f := neverInSync.finding("Straight after the install, every reconciliation fails.")
	if f.Detail = t.Reason; t.Verdict != result.Stuck {
		f.Message = "Straight after the install the reconciler sees drift, and it never goes away."
		f.Diff = s.Excerpt(ref, seen)
	}
	switch {
	case sandbox.Aggregated(t.Subject.Installed):
		f.Mend = leaveRulesOut
	case len(seen) > 0 && seen[0].Path.Has("volumeClaimTemplates"):
		f.Mend = "Give each entry of volumeClaimTemplates apiVersion: v1 and kind: PersistentVolumeClaim, as the server does."
	}
	s.Find(ref, seen, f)
}
