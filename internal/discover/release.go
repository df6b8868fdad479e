package discover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/unit"
)

// publication is how a chart stands in the repository that it is released to.
type publication struct {
	// previous is the highest version below the chart's; empty if there is none.
	previous string
	// taken is set when the chart's own version is published, and same when with these contents.
	taken, same bool
	// noBase says why there is no previous version.
	noBase string
}

// lastPublished is release mode's predecessor. It is nil for a chart that is published as it is.
// A failure is kept for the chart's own targets, so that it hides no other chart.
func (f *finder) lastPublished(ctx context.Context, where location, metadata *chart.Metadata) predecessor {
	state, lookupErr := f.publication(ctx, where, metadata)
	if state.same {
		f.settled = append(f.settled, metadata.Name+" "+metadata.Version)
		return nil
	}
	return func(ctx context.Context, v variant, loaded *unit.Target) error {
		loaded.Published = state.taken
		if lookupErr != nil {
			return lookupErr
		}
		if state.previous == "" {
			return base{}.explain(ctx, loaded, noBasef(result.NewUnit, "%s", state.noBase))
		}
		release, err := f.releaseOfChart(ctx, v.recipe, location{ref: f.published(metadata.Name, state.previous)})
		if errors.Is(err, charts.ErrNotFound) {
			return fmt.Errorf("the last published version is listed but %w: %w", unit.ErrUnavailable, err)
		}
		if errors.Is(err, unit.ErrUnavailable) {
			return err
		}
		return base{}.attach(ctx, loaded, release, err)
	}
}

func (f *finder) published(name, version string) unit.Reference {
	repository := strings.TrimSuffix(strings.TrimRight(f.Repo, "/"), "/index.yaml")
	return unit.Reference{Repository: repository, Name: name, Version: version}
}

func (f *finder) publication(ctx context.Context, where location, metadata *chart.Metadata) (publication, error) {
	current, err := semver.NewVersion(metadata.Version)
	if err != nil {
		return publication{}, fmt.Errorf("%s: version %q is not SemVer", where, metadata.Version)
	}
	versions, err := f.store.Versions(ctx, f.published("", "").Repository, metadata.Name)
	if errors.Is(err, charts.ErrNotFound) {
		return publication{noBase: "this is the first release: " + err.Error()}, nil
	}
	if err != nil {
		return publication{}, err
	}
	var state publication
	if state.previous, _ = charts.Highest(versions, current.GreaterThan); state.previous == "" {
		state.noBase = "no version below " + metadata.Version + " is published"
	}
	i := slices.IndexFunc(versions, func(version string) bool {
		return strings.TrimPrefix(version, "v") == strings.TrimPrefix(metadata.Version, "v")
	})
	if state.taken = i >= 0; state.taken {
		state.same, err = f.isPublished(ctx, where, f.published(metadata.Name, versions[i]))
	}
	return state, err
}

func (f *finder) isPublished(ctx context.Context, where location, ref unit.Reference) (bool, error) {
	if where.isRemote() {
		copied, err := f.chart(ctx, where)
		if err != nil {
			return false, err
		}
		where = location{root: copied.Dir, path: copied.Dir}
	}
	return f.store.IsPublished(ctx, where.root, where.path, ref)
}
