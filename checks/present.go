package checks

import (
	"cmp"
	"slices"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/locate"
)

// Source is the files that a revision was rendered from.
type Source interface {
	// Templates returns the file that a manifest names as its source, if there is one, and those that it could include.
	Templates(source string) (own *locate.File, partials []locate.File)
	// Path says where the user finds one of them.
	Path(file string) string
}

// Presenter makes findings fit for a report: it masks them, and points them at a line.
type Presenter struct {
	Source  Source
	Secrets *object.Secrets
}

func (p Presenter) raise(run *record.Run, rule Rule, f finding) result.Raised {
	raised := result.Raised{Circumstance: f.circumstance, Finding: result.Finding{
		Rule: rule.Name, Object: cmp.Or(f.name, f.ref.String()), Group: f.ref.Group, Namespace: f.ref.Namespace,
		Message: f.message, Detail: p.Secrets.Scrub(f.detail), Advice: cmp.Or(f.fix, rule.Mend), FollowsFrom: f.followsFrom,
		Diff: f.shown.Excerpt(cmp.Or(f.shownOf, f.ref), p.Secrets),
	}}
	if f.failure != nil {
		raised.Advice = cmp.Or(adviceFor(run, f.ref, f.detail), raised.Advice)
	}
	var field object.Path
	if len(f.fields) > 0 {
		raised.Fields, field = slices.Compact(f.fields.Fields()), f.fields[0].Path
		raised.Field = raised.Fields[0]
	}
	if f.trial != nil {
		// A trial is told from others by its edit alone.
		raised.Edit, raised.Remedy, raised.KnownIssue = f.trial.Edit.ID, f.trial.Remedy, f.trial.KnownIssue
	} else if f.ownCauses {
		raised.Causes = f.causes
	} else {
		raised.Causes = slices.Concat(raised.Fields, complaints(raised.Detail), f.causes)
	}

	if f.inValues {
		raised.File = p.Source.Path("values.yaml")
		return raised
	}
	if f.failure != nil && f.ref == run.Ref() {
		if file, line, found := locate.InError(f.failure.Text); found {
			raised.File, raised.Line = p.Source.Path(file), line
		}
		return raised
	}
	if f.failure != nil && field == nil {
		field, _ = locate.FieldInError(f.detail)
	}
	template, partials := p.Source.Templates(sourceOf(run, f.ref))
	if template == nil {
		return raised
	}
	place := locate.Field(*template, partials, f.ref, field)
	raised.File, raised.Line = p.Source.Path(place.File.Path), place.Line
	return raised
}

// sourceOf names the template of an object in any render of the run.
func sourceOf(run *record.Run, ref object.Ref) string {
	renders := [][]object.Manifest{run.Install.Manifests, run.Install.Offline, run.Install.Hooks}
	if run.Repeat != nil && run.Repeat.Second != nil {
		renders = append(renders, run.Repeat.Second.Before.Manifests, run.Repeat.Second.After.Manifests)
	}
	if run.Rollout != nil {
		for _, step := range run.Rollout.Versions {
			renders = append(renders, step.After.Manifests)
		}
	}
	if run.Upgrade != nil {
		renders = append(renders, run.Upgrade.After.Manifests, run.Upgrade.Before.Manifests)
	}
	for _, manifests := range renders {
		i := slices.IndexFunc(manifests, func(m object.Manifest) bool { return m.GetName() == ref.Name && m.Ref() == ref })
		if i >= 0 {
			return manifests[i].Source
		}
	}
	return ""
}
