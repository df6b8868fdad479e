package report

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/driftgate/driftgate/internal/result"
)

const (
	// linesOfAKind bounds the lines that a comment gives to restarts, to deletions and so on.
	linesOfAKind   = 5
	workloadsShown = 4
)

// effect is one thing that the upgrade does in one target.
type effect struct {
	what, target string
	// under names the reconcilers, if only some do it.
	under string
	// fields are what a restart is for.
	fields []string
}

func changesObjects(t result.Target) bool {
	return slices.ContainsFunc(t.Changes, func(c result.Change) bool {
		return c.Removal != "" || len(c.Objects)+len(c.Restarts)+len(c.Services) > 0
	})
}

// effects tells the upgrades of all targets together: each thing once, however many share it.
func (s summary) effects() (title string, lines []string) {
	changed := where(s.Targets, changesObjects)
	if len(changed) == 0 {
		if slices.ContainsFunc(s.Targets, func(t result.Target) bool { return len(t.Changes) > 0 }) {
			return "No object changes, apart from version labels; nothing restarts.", nil
		}
		return "", nil
	}
	e := effectList{s, changed}
	restarts, removals := e.restartLines(), e.sentences(removals)
	together := result.Target{Changes: slices.Concat(collect(changed, func(t result.Target) []result.Change { return t.Changes })...)}
	title = e.versions() + ": " + tallyObjects(together)
	if len(restarts)+len(removals) == 0 {
		title += "; nothing restarts"
	}
	return title + ".", slices.Concat(removals, e.deletionLines(), restarts, e.sentences(changedServices))
}

type effectList struct {
	summary
	// changed are the targets in which the upgrade does something.
	changed []result.Target
}

// versions names each chart's step once.
func (e effectList) versions() string {
	steps := groupBy(e.changed, func(t result.Target) string { return key(cmp.Or(t.Chart, t.Name), t.BaseVersion, t.Version) })
	return e.list(collect(steps, func(same []result.Target) string {
		t := same[0]
		if len(same) == 1 {
			return describe(t)
		}
		t.Name = cmp.Or(t.Chart, t.Name)
		return describe(t) + " in " + count(len(same), "target")
	}), 3)
}

func (e effectList) each(of func(result.Target) []string) []effect {
	return slices.Concat(collect(e.changed, func(t result.Target) []effect {
		return collect(of(t), func(what string) effect { return effect{what: what, target: t.Name} })
	})...)
}

// in names the targets, unless they are all that the title names.
func (e effectList) in(effects []effect) string {
	names := targetsOf(effects)
	switch {
	case len(names) == len(e.changed):
		return ""
	case len(names) > 2:
		return "in " + count(len(names), "target")
	}
	return "in " + e.list(names, 2)
}

func targetsOf(effects []effect) []string {
	return distinct(collect(effects, func(e effect) string { return e.target }))
}

// names counts the objects first where it cannot name them all.
func (e effectList) names(effects []effect, noun string, shown int) string {
	objects := distinct(collect(effects, func(e effect) string { return e.what }))
	if len(objects) <= shown {
		return join(" ", e.list(objects, shown), e.in(effects))
	}
	return join(" ", count(len(objects), noun), e.in(effects)) + ", such as " + e.list(objects[:shown], shown)
}

func (e effectList) sentences(of func(result.Target) []string) []string {
	kept, omitted := keep(e.brevity, groupBy(e.each(of), func(e effect) string { return e.what }), linesOfAKind)
	lines := collect(kept, func(same []effect) string {
		if e.in(same) == "" {
			return same[0].what
		}
		return e.list(targetsOf(same), 3) + ": " + same[0].what
	})
	return distinct(append(lines, around("and ", countIfAny(omitted, "more change"), " of this kind")))
}

// changedServices leaves out those that simply go, which are among the deletions.
func changedServices(t result.Target) []string {
	t.Changes = collect(t.Changes, func(c result.Change) result.Change {
		c.Services = where(c.Services, func(s result.ServiceChange) bool { return s.Port+s.Successor != "" })
		return c
	})
	return services(t)
}

// deletionLines has a line for the objects that go in the same targets.
func (e effectList) deletionLines() []string {
	objects := groupBy(e.each(deleted), func(e effect) string { return e.what })
	alike := collect(groupBy(objects, func(same []effect) string { return key(targetsOf(same)...) }), flatten)
	if len(alike) > linesOfAKind {
		alike = [][]effect{flatten(alike)}
	}
	return collect(alike, func(same []effect) string { return "Deletes " + e.names(same, "object", 2*itemsShown) })
}

// itemName is a container's name, or another list item's, in a field's path.
var itemName = regexp.MustCompile(`\[[^]"]+\]`)

func inAnyItem(fields []string) []string {
	return distinct(collect(fields, func(field string) string { return itemName.ReplaceAllString(field, "[*]") }))
}

// restartLines has a line for each cause, the most common first.
func (e effectList) restartLines() []string {
	restarts := flatten(collect(e.changed, func(t result.Target) []effect {
		return agreed(t.Changes, func(c result.Change) []result.Restart { return c.Restarts }, func(r result.Restart, under string) effect {
			return effect{r.Object, t.Name, under, r.Fields}
		})
	}))
	causes := groupBy(restarts, func(r effect) string { return key(r.under, key(inAnyItem(r.fields)...)) })
	slices.SortStableFunc(causes, func(a, b []effect) int { return cmp.Compare(len(b), len(a)) })
	kept, _ := keep(e.brevity, causes, linesOfAKind)
	lines := collect(kept, func(same []effect) string {
		fields := same[0].fields
		if slices.ContainsFunc(same, func(r effect) bool { return !slices.Equal(r.fields, fields) }) {
			fields = inAnyItem(fields)
		}
		return join(", because of ", join(" ", "Restarts", e.names(same, "workload", workloadsShown), same[0].under), e.fields(fields))
	})
	if rest := flatten(causes[len(kept):]); len(rest) > 0 {
		lines = append(lines, "Restarts "+e.names(rest, "workload", workloadsShown)+", for other reasons")
	}
	return lines
}
