package report

import (
	"fmt"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// upgrade is what going from the base does to one target, told once for the reconcilers that agree.
type upgrade struct {
	// title names the target and counts its changed objects.
	title string
	// target is empty when the run has only one.
	target   string
	restarts []string
	objects  []objectDiff
	// versionOnly lists the objects in which nothing but a version label moved.
	versionOnly string
}

type objectDiff struct{ title, diff string }

// seen is something that one reconciler did.
type seen[T any] struct {
	what       T
	reconciler string
}

// agreed words each thing that the reconcilers did once, given which of them did it.
func agreed[T, U any](changes []result.Change, of func(result.Change) []T, word func(what T, under string) U) []U {
	var all []seen[T]
	for _, c := range changes {
		for _, what := range of(c) {
			all = append(all, seen[T]{what, c.Reconciler})
		}
	}
	upgraded := collect(changes, func(c result.Change) string { return c.Reconciler })
	return collect(groupBy(all, func(s seen[T]) string { return fmt.Sprint(s.what) }), func(same []seen[T]) U {
		return word(same[0].what, under(collect(same, func(s seen[T]) string { return s.reconciler }), upgraded))
	})
}

func (d digest) upgrades() []upgrade {
	return collect(where(d.Targets, func(t result.Target) bool { return len(t.Changes) > 0 }), d.upgrade)
}

func (d digest) upgrade(t result.Target) upgrade {
	objects := func(c result.Change) []result.ObjectChange { return c.Objects }
	u := upgrade{
		target: d.targetName(&t),
		restarts: agreed(t.Changes, func(c result.Change) []result.Restart { return c.Restarts },
			func(r result.Restart, under string) string {
				return join(" because of ", join(" ", r.Object, under), d.fields(r.Fields))
			}),
		objects: agreed(t.Changes, objects, func(o result.ObjectChange, under string) objectDiff {
			return objectDiff{join(" ", o.Object, string(o.Action), under), o.Diff}
		}),
		versionOnly: d.list(agreed(t.Changes, func(c result.Change) []string { return c.VersionOnly },
			func(object, _ string) string { return object }), 6),
	}
	changed := agreed(t.Changes, objects, func(o result.ObjectChange, _ string) result.ObjectChange { return o })
	u.title = describe(t) + ": " + tallyObjects(changed)
	if len(u.restarts) == 0 {
		u.title += "; nothing restarts"
	}
	return u
}

// fields says the path of a map once, as in labels["a", "b"].
func (d digest) fields(paths []string) string {
	parent := func(path string) string {
		if i := strings.LastIndex(path, `["`); i > 0 && strings.HasSuffix(path, `"]`) {
			return path[:i+1]
		}
		return path
	}
	return d.list(collect(groupBy(paths, parent), func(siblings []string) string {
		prefix := parent(siblings[0])
		if len(siblings) == 1 {
			return siblings[0]
		}
		keys := collect(siblings, func(path string) string { return strings.TrimSuffix(path[len(prefix):], "]") })
		return prefix + d.list(keys, 4) + "]"
	}), 3)
}

func tallyObjects(objects []result.ObjectChange) string {
	if len(objects) == 0 {
		return "no object changes"
	}
	byAction := groupBy(objects, func(o result.ObjectChange) string { return string(o.Action) })
	return join(", ", collect(byAction, func(same []result.ObjectChange) string {
		names := distinct(collect(same, func(o result.ObjectChange) string { return key(o.Namespace, o.Object) }))
		return count(len(names), "object") + " " + string(same[0].Action)
	})...)
}
