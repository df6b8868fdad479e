package fix

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/driftgate/driftgate/internal/fix/patch"
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/coverage"
)

// maxCandidates bounds the renders for one goal.
const maxCandidates = 40

var errNoEdit = errors.New("no edit was found that changes only the fields at fault")

// editChart proposes edits to the templates of the one chart that the controls share.
func (p *planner) editChart(ctx context.Context, controls []*control) error {
	release := controls[0].Release
	chart, err := coverage.Parse(release)
	if err != nil {
		return err
	}
	for _, c := range controls {
		for _, t := range c.tasks(ctx) {
			texts, err := search{chart: chart, own: c, all: controls}.run(ctx, t)
			if err != nil {
				p.refuse(t.problems, err)
				continue
			}
			var files []patch.File
			for _, file := range release.Files {
				if text, edited := texts[file.Name]; edited {
					files = append(files, patch.File{Name: release.Path(file.Name), Before: string(file.Data), After: text})
				}
			}
			if err := p.add(Proposal{Solves: t.problems}, t.goals, files); err != nil {
				return err
			}
		}
	}
	return nil
}

// search looks for edits that reach goals in one subject, and change nothing else in any.
type search struct {
	chart *coverage.Chart
	own   *control
	all   []*control
}

// run returns the edited files, by their paths in the chart.
func (s search) run(ctx context.Context, t task) (map[string]string, error) {
	if t.err != nil {
		return nil, t.err
	}
	texts := map[string]string{}
	for i, g := range t.goals {
		// One edit can reach several goals.
		if i > 0 && s.own.meets(ctx, s.own.Release.WithTexts(texts), t.goals[:i+1], t.goals) {
			continue
		}
		view, err := newScope(s.chart, texts, s.own.rendering, t.ref)
		if err != nil {
			return nil, err
		}
		view.removes = func(c candidate, ref object.Ref) bool {
			edited, err := s.own.render(ctx, s.own.Release.WithTexts(c.over(texts)), "")
			return err == nil && edited.objects[ref] == nil
		}
		candidates := g.candidates(view)
		best := slices.IndexFunc(candidates[:min(len(candidates), maxCandidates)], func(c candidate) bool {
			return s.accepts(ctx, c.over(texts), t.goals[:i+1], t.goals)
		})
		if best < 0 {
			return nil, errNoEdit
		}
		texts = candidates[best].over(texts)
	}
	return texts, nil
}

func (s search) accepts(ctx context.Context, texts map[string]string, wanted, allowed []goal) bool {
	return s.own.meets(ctx, s.own.Release.WithTexts(texts), wanted, allowed) && !slices.ContainsFunc(s.all, func(other *control) bool {
		return other != s.own && !other.meets(ctx, other.Release.WithTexts(texts), nil, allowed)
	})
}

// over returns the edited files with the candidate among them.
func (c candidate) over(texts map[string]string) map[string]string {
	texts = maps.Clone(texts)
	texts[c.file] = c.text
	return texts
}
