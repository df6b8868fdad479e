package experiment

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/source/locate"
	"github.com/driftgate/driftgate/internal/source/render"
)

// paper is a release that is only rendered. Its live objects are the rendered ones.
type paper struct {
	Site
	state record.State
}

func (p *paper) upgrade(ctx context.Context, in render.Input) (record.Step, error) {
	step := record.Step{Before: p.state}
	output, err := p.Render(ctx, in)
	if err == nil { // A render that fails shows no change.
		p.state = record.NewState(output.Manifests, object.SetOf(output.Manifests))
	}
	step.After = p.state
	return step, p.Sandbox.ClusterErr()
}

// Paper is what rendering alone shows of a base that does not install, or whose upgrades fail.
type Paper struct {
	// Run has the rollout's records.
	Run *record.Run
	// atHeadVersion is the base's objects and hooks under the head's chart version.
	atHeadVersion object.Set
}

// Alike returns those of the head's manifests that the base renders just so.
func (p *Paper) Alike(head []object.Manifest) []object.Ref {
	var alike []object.Ref
	for _, manifest := range head {
		was := p.atHeadVersion[manifest.Ref()]
		if was != nil && len(object.Diff(was, manifest.Unstructured)) == 0 {
			alike = append(alike, manifest.Ref())
		}
	}
	return alike
}

// OnPaper renders a base as the rollout would, without the templates that fail. It is nil if nothing renders.
func (s Site) OnPaper(ctx context.Context, base, head Revision) (*Paper, error) {
	base.Release = s.withoutBrokenTemplates(ctx, base)
	release := &paper{Site: s}
	if _, err := release.upgrade(ctx, base.input()); err != nil || len(release.state.Manifests) == 0 {
		return nil, err
	}
	run := &record.Run{Revision: base.Describe(), Under: base.Under, Install: &record.Install{State: release.state}}
	run.LookupsEmpty = slices.ContainsFunc(base.Files, func(file *archive.BufferedFile) bool { return bytes.Contains(file.Data, []byte("lookup ")) })
	var err error
	run.Repeat, err = repeat(ctx, release, base)
	if err != nil {
		return nil, err
	}
	run.Rollout, err = s.rollout(ctx, release, base, run.Repeat)
	if err != nil {
		return nil, err
	}
	in := base.input()
	in.Version = cmp.Or(head.input().Version, head.Chart.Version)
	output, _ := s.Render(ctx, in) // If it fails, nothing is alike.
	return &Paper{Run: run, atHeadVersion: object.SetOf(output.All())}, s.Sandbox.ClusterErr()
}

// withoutBrokenTemplates drops the files that render errors name, until the rest renders or too many are gone.
func (s Site) withoutBrokenTemplates(ctx context.Context, revision Revision) *render.Release {
	const most = 5
	for range most {
		_, err := s.Render(ctx, revision.input())
		if err == nil {
			break
		}
		broken, _, found := locate.InError(err.Error())
		if !found {
			break
		}
		rest := *revision.Release
		rest.Files = slices.DeleteFunc(slices.Clone(rest.Files), func(file *archive.BufferedFile) bool { return file.Name == broken })
		revision.Release = &rest
	}
	return revision.Release
}
