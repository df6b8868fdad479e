package variant

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/driftgate/driftgate/internal/source/coverage"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/source/variant/flow"
	"github.com/driftgate/driftgate/internal/unit"
)

// defaultUse is a use of a default that changed. The search takes it for a block of its own, which a render reaches
// if it runs the use and leaves the default as it is. These blocks have negative numbers, so none is a template's.
type defaultUse struct {
	block coverage.Block
	path  flow.Path
	sites []flow.Site
	// beside are the other parts of the condition that holds the use. Unless they hold, the default decides nothing.
	beside flow.Route
}

// addChangedDefaults counts the lines that use a default which changed, came or went.
func (s *search) addChangedDefaults(t *target) {
	if slices.EqualFunc(s.base.All(), s.head.All(), func(a, b *coverage.Chart) bool { return bytes.Equal(a.Files["values.yaml"], b.Files["values.yaml"]) }) {
		return
	}
	before, after := defaultsOf(t.Base), &flow.State{Values: defaultsOf(t.Head)}
	changed := edits(nil, before, after.Values, nil)
	if len(changed) == 0 {
		return
	}
	s.analyze(s.targets[0])
	counted := s.countedFiles()
	blocks := map[string]coverage.Block{}
	for _, e := range changed {
		old := e.path.In(before)
		isBump := !flow.Blank(old) && !flow.Blank(e.value) && s.isImage(e.path)
		for _, use := range s.usesOf(e.path) {
			line, counts := ownLine(use, counted)
			isNewOption := old == nil && slices.ContainsFunc(use.Sites, func(site flow.Site) bool { return s.edited[site.Line] })
			if !counts || isNewOption || s.fails(use) || after.RulesOut(use, e.path) {
				continue
			}
			path := e.path
			if below := path.Child(use.Path[min(len(path), len(use.Path)):]...); below.In(before) != nil {
				path = below
			}
			key := fmt.Sprint(path.ID(), use.Sites)
			if isBump {
				key = e.path.ID() // Any one use shows another image as well as all do.
			}
			if _, seen := blocks[key]; !seen {
				blocks[key] = coverage.Block(-2 - len(blocks))
				s.changes = append(s.changes, coverage.Change{Line: line, Blocks: []coverage.Block{blocks[key]}})
			}
			u := defaultUse{blocks[key], path, use.Sites, use.Beside(e.path)}
			s.defaultUses = append(s.defaultUses, u)
			s.analysis.Routes[u.block] = append(s.analysis.Routes[u.block], slices.Concat(use.When, u.beside))
		}
	}
}

func defaultsOf(release *render.Release) map[string]any {
	bare := *release
	bare.Values, bare.Set = nil, unit.Overrides{}
	return effectiveValues(&bare)
}

// usesOf returns the reads of a value, of what is below it, and of a map above it that the template prints whole.
func (s *search) usesOf(path flow.Path) []flow.Use {
	var reads []flow.Use
	whole := map[[2]string]bool{}
	for _, use := range s.analysis.Uses {
		switch {
		case !use.Path.Overlaps(path):
		case use.Kind == flow.Read:
			reads = append(reads, use)
		case use.Place.Encoded:
			whole[[2]string{use.Template, use.Path.ID()}] = true
		}
	}
	return slices.DeleteFunc(reads, func(use flow.Use) bool {
		return len(use.Path) < len(path) && !whole[[2]string{use.Template, use.Path.ID()}]
	})
}

func (s *search) isImage(path flow.Path) bool {
	return path.Name() == "tag" || slices.ContainsFunc(s.analysis.Uses, func(use flow.Use) bool {
		return slices.Equal(use.Path, path) && flow.Path(use.Place.Keys).Name() == "image"
	})
}

// fails reports whether a use is in a block that calls fail, which leaves nothing to install.
func (s *search) fails(use flow.Use) bool {
	return slices.ContainsFunc(s.analysis.Stops, func(stop flow.Stop) bool {
		return stop.Needs == nil && stop.Block == use.Sites[len(use.Sites)-1].Block
	})
}

// countedFiles are the templates that are in the checkout and may deploy something.
func (s *search) countedFiles() map[string]bool {
	counted := map[string]bool{}
	for _, chart := range s.head.All() {
		for _, t := range chart.Templates {
			counted[t.File] = !chart.Downloaded && !t.Aside
		}
	}
	return counted
}

// ownLine is the innermost line of a use that counts. There is none if the template that it is for does not count.
func ownLine(use flow.Use, counted map[string]bool) (Line, bool) {
	for _, site := range slices.Backward(use.Sites) {
		if counted[site.File] {
			return site.Line, counted[use.Template]
		}
	}
	return Line{}, false
}

// reachDefaults adds the uses of changed defaults to what a render of the head has reached.
func (s *search) reachDefaults(release *render.Release, setting coverage.Setting, result coverage.Result) {
	if len(s.defaultUses) == 0 {
		return
	}
	own, err := render.Input{Release: release}.Values()
	if err != nil {
		return // The render has failed for it, and reached nothing.
	}
	state := &flow.State{Values: effectiveValues(release), APIVersions: setting.Capabilities.APIVersions}
	for _, u := range s.defaultUses {
		missed := slices.ContainsFunc(u.sites, func(site flow.Site) bool { return !result.Reached[site.Block] })
		if !missed && !overrides(own, u.path) && state.Allows(u.beside...) {
			result.Reached[u.block] = true
		}
	}
}

// hides reports whether a target overrides the default that a goal is about. No flag can put a default back on
// both sides, since each has another, so no variant of that target could be replayed.
func (s *search) hides(t *target, g *goal) bool {
	i := slices.IndexFunc(s.defaultUses, func(u defaultUse) bool { return u.block == g.block })
	if i < 0 {
		return false
	}
	own, err := render.Input{Release: t.Head}.Values()
	return err != nil || overrides(own, s.defaultUses[i].path)
}

// overrides reports whether a user's values have a key, or something other than a map above it.
func overrides(own map[string]any, path flow.Path) bool {
	value, found := own[path[0]]
	if below, isMap := value.(map[string]any); isMap && len(path) > 1 {
		return overrides(below, path[1:])
	}
	return found
}
