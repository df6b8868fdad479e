package checks

import (
	"slices"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
)

// trials returns the verdict of each edit that could be made.
func trials(run *record.Run, p Presenter) []result.Trial {
	if run.Drift == nil {
		return nil
	}
	var trials []result.Trial
	for _, t := range run.Drift.Trials {
		if t.Refused != "" {
			continue
		}
		trial := result.Trial{
			Edit: t.Edit.ID, Object: t.Ref.String(), Group: t.Ref.Group, Namespace: t.Ref.Namespace, Verdict: t.Verdict,
			Command: t.Command, Detail: p.Secrets.Scrub(t.Reason), Remedy: t.Remedy, Approximate: slices.Contains(run.Install.Stubs, t.Ref.GroupKind),
		}
		if len(t.Edited) > 0 {
			trial.Field = t.Edited[0].Path.String()
		}
		if t.Verdict == result.Survived && scalesAutoscaled(run, t) {
			trial.Verdict, trial.Remedy = result.Ignored, nil
		}
		trials = append(trials, trial)
	}
	return trials
}

// scalesAutoscaled reports whether an edit only changes the replicas of an autoscaled workload, which is autoscaler-fight's to judge.
func scalesAutoscaled(run *record.Run, t record.Trial) bool {
	return run.Install.Controls[t.Ref].Autoscaled && len(t.Edited) > 0 && len(t.Edited.Except(object.ReplicasField)) == 0
}

// trialFindings restates the trials that a rule has words for.
func trialFindings(run *record.Run, describe func(record.Trial) (message string)) []finding {
	var findings []finding
	for _, t := range run.Drift.Trials {
		message := describe(t)
		if message == "" || scalesAutoscaled(run, t) {
			continue
		}
		findings = append(findings, finding{
			ref: t.Ref, trial: &t, message: message, detail: t.Reason, fix: trialFix(t),
			fields: t.Edited[:min(len(t.Edited), 1)], shown: t.Edited,
		})
	}
	return findings
}

func trialFix(t record.Trial) string {
	switch {
	case t.Remedy != nil && t.Remedy.VerifiedOn == t.Ref.String():
		return "Tried, and it converged: `" + t.Remedy.Setting + "`."
	case t.Remedy != nil:
		return "Not tried on this object. The same edit converged on " + t.Remedy.VerifiedOn + " with: `" + t.Remedy.Setting + "`."
	case t.LookedUp && t.Verdict == result.Survived:
		return "No setting undid it, since the chart reads this object back with lookup. Put the old content back with kubectl."
	}
	return "No setting undid it. Undo the edit with kubectl, or delete the object and let it be re-created."
}
