package experiment

import (
	"context"
	"fmt"

	"github.com/Masterminds/semver/v3"

	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/source/render"
)

// upgrader takes a release from one render to the next: in the sandbox, or only on paper.
type upgrader interface {
	upgrade(context.Context, render.Input) (record.Step, error)
}

// Repeat upgrades with nothing changed. It runs once, for whichever experiment needs it first.
func (s *Series) Repeat(ctx context.Context) (*record.Repeat, error) {
	if s.repeat != nil {
		return s.repeat, nil
	}
	if err := s.release.look(ctx); err != nil {
		return nil, err
	}
	var err error
	s.repeat, err = repeat(ctx, s.release, s.Revision)
	return s.repeat, err
}

func repeat(ctx context.Context, u upgrader, revision Revision) (*record.Repeat, error) {
	later := revision.input()
	later.Later = true
	first, err := u.upgrade(ctx, later)
	if err != nil {
		return nil, err
	}
	if first.Failure == nil && len(record.Differences(first.Before.Live, first.After.Live)) == 0 {
		return &record.Repeat{First: first}, nil
	}
	second, err := u.upgrade(ctx, revision.input())
	if err != nil {
		return nil, err
	}
	return &record.Repeat{First: first, Second: &second}, nil
}

// Rollout upgrades with one image tag changed at a time, and then with only the chart's version changed.
func (s *Series) Rollout(ctx context.Context) (*record.Rollout, error) {
	control, err := s.Repeat(ctx)
	if err != nil {
		return nil, err
	}
	s.rolledOut, s.release.podsUnjudged = true, true
	defer func() { s.release.podsUnjudged = false }()
	return s.rollout(ctx, sparing{s, control}, s.Revision, control)
}

// sparing upgrades the release, except to a chart version that its templates do not use.
type sparing struct {
	*Series
	control *record.Repeat
}

func (s sparing) upgrade(ctx context.Context, in render.Input) (record.Step, error) {
	onlyVersion := in.Version != s.Revision.input().Version && len(record.Differences(s.control.First.After.Rendered, s.release.state.Rendered)) == 0
	if onlyVersion && s.ignoresVersion(ctx, s.control, in) {
		return record.Step{Before: s.release.state, After: s.release.state}, s.Sandbox.ClusterErr()
	}
	return s.release.upgrade(ctx, in)
}

func (s Site) rollout(ctx context.Context, u upgrader, revision Revision, control *record.Repeat) (*record.Rollout, error) {
	if revision.Manifests != nil {
		return &record.Rollout{}, nil // They have no values and no version to change.
	}
	tags, rendersOffline, err := s.tagsWorthTrying(ctx, revision, control)
	if err != nil {
		return nil, err
	}
	rollout := &record.Rollout{ImagesUntried: !rendersOffline}
	for _, tag := range tags {
		in := revision.input()
		in.Overlay = []render.Value{tag}
		there, err := u.upgrade(ctx, in)
		if err != nil {
			return nil, err
		}
		back, err := u.upgrade(ctx, revision.input())
		if err != nil {
			return nil, err
		}
		if there.Failure == nil {
			there.Failure = back.Failure
		}
		rollout.Images = append(rollout.Images, record.ImageStep{Step: there, Tag: tagOf(tag)})
	}
	rollout.Versions, err = nextVersions(revision)
	if err != nil {
		return nil, err
	}
	for i, next := range rollout.Versions {
		in := revision.input()
		in.Version = next.Version
		rollout.Versions[i].Step, err = u.upgrade(ctx, in)
		if err != nil {
			return nil, err
		}
	}
	return rollout, nil
}

// nextVersions returns the next patch version, in each form that the reconciler may give it.
func nextVersions(revision Revision) ([]record.VersionStep, error) {
	current, err := semver.NewVersion(revision.Chart.Version)
	if err != nil {
		return nil, fmt.Errorf("chart version %q: %w", revision.Chart.Version, err)
	}
	next := fmt.Sprintf("%d.%d.%d", current.Major(), current.Minor(), current.Patch()+1)
	switch {
	case revision.Under.Source.TracksRevisions():
		return []record.VersionStep{{Version: next + headSuffix}}, nil
	case revision.Under.MayTrackRevisions():
		return []record.VersionStep{{Version: next}, {Version: next + headSuffix, Supposed: true}}, nil
	}
	return []record.VersionStep{{Version: next}}, nil
}
