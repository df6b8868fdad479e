package worker

import (
	"context"
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"github.com/driftgate/driftgate/internal/fix"
	"github.com/driftgate/driftgate/internal/source/render"
	"github.com/driftgate/driftgate/internal/source/variant"
	"github.com/driftgate/driftgate/internal/unit"
)

// revisions are a target's head and base, ready to render.
type revisions struct {
	// base is nil if there is none.
	head, base *render.Release
	// placeholders are the head's.
	placeholders unit.Overrides
	notes        []string
}

// load reads a target's charts, and learns their secrets before anything can quote one.
func (e *examination) load(ctx context.Context, t unit.Target) (revisions, error) {
	e.parent.send(reply{Progress: "render"})
	head, err := render.Load(t.Release)
	if err == nil && len(e.Trying) > 0 {
		head, err = fix.Edited(head, e.Trying)
	}
	if err != nil {
		return revisions{}, err
	}
	e.site.LearnSecrets(head)
	loaded := revisions{head: head}
	if t.Base != nil {
		loaded.base, err = render.Load(*t.Base)
		if err != nil {
			return loaded, fmt.Errorf("the base: %w", err)
		}
		e.site.LearnSecrets(loaded.base)
	}

	renderedFor, err := e.site.FitKubeVersion(loaded.head, loaded.base)
	if err != nil {
		return loaded, err
	}
	if renderedFor != "" {
		loaded.notes = append(loaded.notes, "A kubeVersion in Chart.yaml excludes the test cluster's, so templates saw Kubernetes "+renderedFor+"; --kube-version names yours.")
	}

	if !t.UpgradeOnly || !t.ExampleValues { // Otherwise it stands for users who keep the base's values.
		loaded.head, loaded.placeholders, err = e.withPlaceholders(ctx, head, t)
	}
	if err == nil && loaded.base != nil {
		loaded.base, _, err = e.withPlaceholders(ctx, loaded.base, t)
	}
	flags := variant.Variant{Set: loaded.placeholders}.Flags()
	if len(flags) > 0 {
		loaded.notes = append(loaded.notes, "The chart requires values and was given none, so it got placeholders: "+shellescape.QuoteCommand(flags)+". A ci/*-values.yaml file replaces them.")
	}
	return loaded, err
}

// withPlaceholders gives a chart without values those that it requires. One that is deployed has its real values.
func (e *examination) withPlaceholders(ctx context.Context, release *render.Release, t unit.Target) (*render.Release, unit.Overrides, error) {
	if t.Deployed || release.HasValues() {
		return release, unit.Overrides{}, nil
	}
	if _, refusal := e.site.Render(ctx, render.Input{Release: release}); refusal == nil {
		return release, unit.Overrides{}, nil
	}
	kubeVersion, apiVersions, err := e.site.Sandbox.Capabilities()
	if err != nil {
		return nil, unit.Overrides{}, err
	}
	defer limitTime(e.parent, searchLimit).Stop()
	placeholders, _, err := variant.Placeholders(ctx, release, kubeVersion, apiVersions)
	filled := variant.Variant{Set: placeholders}.On(release)
	filled.Placeholders = filled.HasValues()
	return filled, placeholders, err
}
