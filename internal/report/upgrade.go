package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
)

// upgrade is what going from the base does, told once for the reconcilers, and the targets of one chart, that agree.
type upgrade struct {
	// title names the targets and counts their changed objects.
	title string
	// target is empty when the run has only one.
	target string
	// removals say why the target is removed or reinstalled, and deleted names the objects that go.
	removals, deleted []string
	restarts          []string
	// services are the Services and ports that clients can no longer reach as before.
	services []string
	objects  []objectDiff
	// versionOnly lists the objects in which nothing but a version label moved.
	versionOnly string
}

// objectDiff has a target if it holds for only some of its upgrade's.
type objectDiff struct{ title, diff, target string }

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

// upgrades only counts the targets that stay as they are, where there are several.
func (s summary) upgrades() []upgrade {
	upgraded := where(s.Targets, func(t result.Target) bool { return len(t.Changes) > 0 })
	var counted []upgrade
	quiet := len(upgraded) - len(where(upgraded, changesObjects))
	if s.brevity == brief && quiet > 1 {
		upgraded, counted = where(upgraded, changesObjects), []upgrade{{title: count(quiet, "target") + ": no object changes; nothing restarts"}}
	}
	return append(collect(groupBy(upgraded, func(t result.Target) string {
		return key(t.Path, cmp.Or(t.Chart, t.Name), t.BaseVersion, t.Version, tallyObjects(t),
			key(removals(t)...), key(deleted(t)...), key(s.restarts(t)...), key(services(t)...))
	}), s.upgrade), counted...)
}

func (s summary) upgrade(alike []result.Target) upgrade {
	first := alike[0]
	u := upgrade{target: s.targetName(&first), removals: removals(first), deleted: deleted(first), restarts: s.restarts(first), services: services(first)}
	var objects []objectDiff
	var versionOnly []string
	for _, t := range alike {
		objects = append(objects, agreed(t.Changes, changedObjects, func(o result.ObjectChange, under string) objectDiff {
			return objectDiff{join(" ", o.Object, string(o.Action), under), o.Diff, shortName(t)}
		})...)
		for _, c := range t.Changes {
			versionOnly = append(versionOnly, c.VersionOnly...)
		}
	}
	for _, same := range groupBy(objects, func(o objectDiff) string { return key(o.title, o.diff) }) {
		o, names := same[0], distinct(collect(same, func(o objectDiff) string { return o.target }))
		o.target = ""
		if len(names) < len(alike) {
			o.target = s.list(names, 2)
		}
		u.objects = append(u.objects, o)
	}
	u.versionOnly, u.title = s.list(distinct(versionOnly), 6), describe(first)
	if len(alike) > 1 {
		first.Name = first.Chart
		u.target, u.title = first.Chart, describe(first)+" ("+s.list(collect(alike, shortName), 3)+")"
	}
	u.title += ": " + tallyObjects(first)
	if len(u.restarts)+len(u.removals) == 0 {
		u.title += "; nothing restarts"
	}
	return u
}

func shortName(t result.Target) string { return strings.TrimPrefix(t.Name, t.Chart+":") }

func changedObjects(c result.Change) []result.ObjectChange { return c.Objects }

func removals(t result.Target) []string {
	return distinct(collect(t.Changes, func(c result.Change) string { return c.Removal }))
}

func deleted(t result.Target) []string {
	removed := func(c result.Change) []string {
		gone := where(c.Objects, func(o result.ObjectChange) bool { return o.Action == result.Removed })
		return collect(gone, func(o result.ObjectChange) string { return o.Object })
	}
	return agreed(t.Changes, removed, func(object, under string) string { return join(" ", object, under) })
}

// deletions is no line, or one that names what goes.
func (s summary) deletions(verb string, u upgrade) []string {
	return distinct([]string{around(verb+" ", s.list(u.deleted, 2*itemsShown), "")})
}

func (s summary) restarts(t result.Target) []string {
	return agreed(t.Changes, func(c result.Change) []result.Restart { return c.Restarts }, func(r result.Restart, under string) string {
		return join(" because of ", join(" ", r.Object, under), s.fields(r.Fields))
	})
}

func services(t result.Target) []string {
	return agreed(t.Changes, func(c result.Change) []result.ServiceChange { return c.Services }, func(c result.ServiceChange, under string) string {
		what, fate := c.Object, "is removed"
		if c.Port != "" {
			what += " port " + c.Port
		}
		if c.Successor != "" {
			fate = "becomes " + c.Successor
		}
		return join(" ", what, fate, under)
	})
}

// fields says the path of a map once, as in labels["a", "b"].
func (s summary) fields(paths []string) string {
	parent := func(path string) string {
		if i := strings.LastIndex(path, `["`); i > 0 && strings.HasSuffix(path, `"]`) {
			return path[:i+1]
		}
		return path
	}
	return s.list(collect(groupBy(paths, parent), func(siblings []string) string {
		prefix := parent(siblings[0])
		if len(siblings) == 1 {
			return siblings[0]
		}
		keys := collect(siblings, func(path string) string { return strings.TrimSuffix(path[len(prefix):], "]") })
		return prefix + s.list(keys, 4) + "]"
	}), 3)
}

func tallyObjects(t result.Target) string {
	objects := slices.Concat(collect(t.Changes, changedObjects)...)
	if len(objects) == 0 {
		return "no object changes"
	}
	byAction := groupBy(objects, func(o result.ObjectChange) string { return string(o.Action) })
	return join(", ", collect(byAction, func(same []result.ObjectChange) string {
		names := distinct(collect(same, func(o result.ObjectChange) string { return key(o.Namespace, o.Object) }))
		return count(len(names), "object") + " " + string(same[0].Action)
	})...)
}
