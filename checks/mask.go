package checks

import "github.com/driftgate/driftgate/internal/object"

// maskNames clears the texts that are our own but for the names and keys in them, which a chart may have made of
// a secret. Errors, diffs and commands, which quote values, are masked as they are made.
func (r *Reading) maskNames(secrets *object.Secrets) {
	mask := func(texts ...*string) {
		for _, text := range texts {
			*text = secrets.ScrubProse(*text)
		}
	}
	maskEach := func(texts []string) {
		for i := range texts {
			mask(&texts[i])
		}
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		mask(&f.Object, &f.Message, &f.Advice, &f.Field, &f.FollowsFrom)
		maskEach(f.Fields)
		maskEach(f.Causes)
	}
	for i := range r.Trials {
		mask(&r.Trials[i].Object, &r.Trials[i].Field, &r.Trials[i].Command)
	}
	for i := range r.Skips {
		mask(&r.Skips[i].Object)
	}
	for i := range r.Waivers {
		mask(&r.Waivers[i].Object, &r.Waivers[i].Reason)
	}
	maskEach(r.Notes)
	if r.Change == nil {
		return
	}
	mask(&r.Change.Removal)
	maskEach(r.Change.VersionOnly)
	for i := range r.Change.Objects {
		mask(&r.Change.Objects[i].Object)
	}
	for i := range r.Change.Restarts {
		mask(&r.Change.Restarts[i].Object)
		maskEach(r.Change.Restarts[i].Fields)
	}
}
