package fix

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/driftgate/driftgate/internal/fix/patch"
	"github.com/driftgate/driftgate/internal/source/render"
)

// Deployer is the file with the HelmReleases or Applications of some third-party charts.
type Deployer struct{ File, Text string }

var (
	errNoDocument = errors.New("its HelmRelease or Application is not written out in its file")
	errNoOverride = errors.New("no post-render patch or value was found that changes only the fields at fault")
	errChecksum   = errors.New("only the chart can change what a checksum covers, and without it a changed value would not restart the pods")
)

// editDeployer makes one proposal for each document of the file, since its findings would all edit the same lines.
func (p *planner) editDeployer(ctx context.Context, d Deployer, controls []*control) error {
	text := strings.TrimPrefix(d.Text, "\ufeff")
	byDocument := map[int][]*control{}
	for _, c := range controls {
		index := documentOf(text, c.Release)
		byDocument[index] = append(byDocument[index], c)
	}
	for _, index := range slices.Sorted(maps.Keys(byDocument)) {
		sharing := byDocument[index]
		var override Override
		var solved []Problem
		var goals []goal
		for _, c := range sharing {
			for _, t := range c.tasks(ctx) {
				extended, reached, err := override.extend(ctx, t, c, sharing, goals)
				if index < 0 {
					err = errNoDocument
				}
				if err != nil {
					p.refuse(t.problems, err)
					continue
				}
				override, solved, goals = extended, append(solved, t.problems...), append(goals, reached...)
			}
		}
		if len(solved) == 0 {
			continue
		}
		edited, err := override.write(text, index, sharing[0].Release)
		if err != nil {
			p.refuse(solved, err)
			continue
		}
		for _, c := range sharing {
			override.Targets = append(override.Targets, c.Target)
		}
		if err := p.add(Proposal{Solves: solved, Override: &override}, goals, []patch.File{{Name: d.File, Before: text, After: edited}}); err != nil {
			return err
		}
	}
	return nil
}

// extend returns the override with what a task needs, and the goals that this reaches.
func (o Override) extend(ctx context.Context, t task, own *control, sharing []*control, earlier []goal) (Override, []goal, error) {
	if t.err != nil {
		return o, nil, t.err
	}
	var reached []goal
	for _, g := range t.goals {
		if _, isChecksum := g.(checksumGoal); isChecksum {
			return o, nil, errChecksum
		}
		options := optionsFor(g, own)
		best := slices.IndexFunc(options[:min(len(options), maxCandidates)], func(next option) bool {
			allowed := slices.Concat(earlier, reached, []goal{next.goal})
			return !slices.ContainsFunc(sharing, func(c *control) bool {
				var wanted []goal
				if c == own {
					wanted = allowed[len(earlier):]
				}
				overridden := *c.Release
				var err error
				overridden.Release, err = o.with(next.Override).On(c.Release.Release)
				return err != nil || !c.meets(ctx, &overridden, wanted, allowed)
			})
		})
		if best < 0 {
			return o, nil, errNoOverride
		}
		o, reached = o.with(options[best].Override), append(reached, options[best].goal)
	}
	return o, reached, nil
}

// documentOf returns the index of the document that deploys a release, or -1. An overlay or a generator may have given it another name.
func documentOf(text string, release *render.Release) int {
	kinds, name := []string{"Application", "ApplicationSet"}, release.Argo.Name
	if release.Flux.Name != "" {
		kinds, name = []string{"HelmRelease"}, release.Flux.Name
	}
	documents, err := parseDocuments(text)
	if err != nil {
		return -1
	}
	var ofKind, named []int
	for i, document := range documents {
		if slices.Contains(kinds, scalarAt(document, "kind")) {
			ofKind = append(ofKind, i)
			if scalarAt(document, "metadata", "name") == name {
				named = append(named, i)
			}
		}
	}
	for _, matches := range [][]int{named, ofKind} {
		if len(matches) == 1 {
			return matches[0]
		}
	}
	return -1
}

// write puts the override into a document of a file.
func (o Override) write(text string, index int, release *render.Release) (string, error) {
	file := yamlFile{text: text, document: index}
	if len(o.Patches) > 0 {
		if err := file.appendTo([]string{"spec", "postRenderers"}, o.postRenderer()); err != nil {
			return "", err
		}
	}
	for _, value := range o.Values {
		root, err := file.root()
		if err != nil {
			return "", err
		}
		if err := file.set(slices.Concat(valuesPath(root, release), value.Path), value.Content); err != nil {
			return "", err
		}
	}
	return file.text, nil
}

// valuesPath returns where a document keeps its inline values.
func valuesPath(document *yaml.Node, release *render.Release) []string {
	path := []string{"spec"}
	switch scalarAt(document, "kind") {
	case "HelmRelease":
		return append(path, "values")
	case "ApplicationSet":
		path = append(path, "template", "spec")
	}
	source := append(slices.Clip(path), "source")
	for _, index := range indexesAt(document, append(slices.Clip(path), "sources")...) {
		if one := slices.Concat(path, []string{"sources", index}); scalarAt(nodeAt(document, one...), "chart") == release.Chart.Name {
			source = one
		}
	}
	// valuesObject would replace values, not be merged with them.
	helm := nodeAt(nodeAt(document, source...), "helm")
	if nodeAt(helm, "valuesObject") == nil && nodeAt(helm, "values") != nil {
		return append(source, "helm", "values")
	}
	return append(source, "helm", "valuesObject")
}
