package discover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/unit"
)

// publication is how a chart stands in the repository that it is released to.
type publication struct {
	name string
	// earlier are the versions below the chart's, highest first.
	earlier []string
	// taken is set when the chart's own version is published, and differs says where it is not as the chart is.
	taken   bool
	differs []string
	// noBase says why there is no earlier version.
	noBase string
	// err is kept for the chart's own targets, so that it hides no other chart.
	err error
}

func (p publication) isSettled() bool { return p.err == nil && p.taken && len(p.differs) == 0 }

func (f *finder) publication(ctx context.Context, where location, metadata *chart.Metadata) publication {
	p := publication{name: metadata.Name}
	current, err := semver.NewVersion(metadata.Version)
	if err != nil {
		return publication{err: fmt.Errorf("%s: version %q is not SemVer", where, metadata.Version)}
	}
	versions, err := f.store.Versions(ctx, f.published("", "").Repository, metadata.Name)
	switch {
	case errors.Is(err, charts.ErrNotFound) && f.RequirePublished:
		return publication{noBase: err.Error()}
	case errors.Is(err, charts.ErrNotFound):
		return publication{noBase: "this is the first release: " + err.Error()}
	case err != nil:
		return publication{err: err}
	}
	p.earlier = charts.Descending(versions, current.GreaterThan)
	if len(p.earlier) == 0 {
		p.noBase = "no version below " + metadata.Version + " is published"
	}
	if i := slices.IndexFunc(versions, isVersion(metadata.Version)); i >= 0 {
		p.taken = true
		p.differs, p.err = f.differences(ctx, where, f.published(metadata.Name, versions[i]))
	}
	return p
}

func isVersion(wanted string) func(string) bool {
	return func(version string) bool { return strings.TrimPrefix(version, "v") == strings.TrimPrefix(wanted, "v") }
}

func (f *finder) published(name, version string) unit.Reference {
	repository := strings.TrimSuffix(strings.TrimRight(f.Repo, "/"), "/index.yaml")
	return unit.Reference{Repository: repository, Name: name, Version: version}
}

func (f *finder) differences(ctx context.Context, where location, ref unit.Reference) ([]string, error) {
	if where.isRemote() {
		var err error
		where, err = f.folderOf(ctx, where)
		if err != nil {
			return nil, err
		}
	}
	return f.store.Differences(ctx, where.root, where.path, ref)
}

// lastPublished is release mode's predecessor.
func (f *finder) lastPublished(p publication) predecessor {
	return func(ctx context.Context, v variant, loaded *unit.Target) error {
		loaded.Published, loaded.PublishedDiffers = p.taken, p.differs
		switch {
		case p.err != nil:
			return p.err
		case len(p.earlier) > 0:
			return f.attachPublished(ctx, v, loaded, f.published(p.name, p.earlier[0]))
		case f.RequirePublished:
			return base{}.explain(ctx, loaded, noBasef(result.BaseUnreadable, "%s; check --repo, or for a first release drop --require-published", p.noBase))
		}
		return base{}.explain(ctx, loaded, noBasef(result.NewUnit, "%s", p.noBase))
	}
}

// olderPublished is the predecessor of a target that only --from asks for.
func (f *finder) olderPublished(name, version string) predecessor {
	return func(ctx context.Context, v variant, loaded *unit.Target) error {
		loaded.UpgradeOnly = true
		return f.attachPublished(ctx, v, loaded, f.published(name, version))
	}
}

func (f *finder) attachPublished(ctx context.Context, v variant, loaded *unit.Target, ref unit.Reference) error {
	release, err := f.releaseOfChart(ctx, v.recipe, location{ref: ref})
	if errors.Is(err, charts.ErrNotFound) {
		return fmt.Errorf("version %s is listed but %w: %w", ref.Version, unit.ErrUnavailable, err)
	}
	if errors.Is(err, unit.ErrUnavailable) {
		return err
	}
	return base{}.attach(ctx, loaded, release, err)
}

// olderVersions are those that --from names, highest first, without the last one: that is every chart's base.
func (f *finder) olderVersions(p publication) []string {
	var older []string
	for _, from := range f.From {
		if count, isCount := fromCount(from); isCount {
			older = append(older, p.earlier[:min(count, len(p.earlier))]...)
			continue
		}
		i := slices.IndexFunc(p.earlier, isVersion(from))
		if i >= 0 {
			older = append(older, p.earlier[i])
		}
		// A chart whose repository could not be read may have it.
		f.fromFound[from] = f.fromFound[from] || i >= 0 || p.err != nil
	}
	return slices.DeleteFunc(slices.Clone(p.earlier), func(version string) bool {
		return version == p.earlier[0] || !slices.Contains(older, version)
	})
}

func fromCount(from string) (int, bool) {
	count, err := strconv.Atoi(from)
	return count, err == nil
}

func checkFrom(all []string) error {
	for _, from := range all {
		count, isCount := fromCount(from)
		if _, err := semver.NewVersion(from); isCount && count < 1 || !isCount && err != nil {
			return fmt.Errorf("--from %q is neither a count nor a version; write 3 for the last three versions, or a version such as 1.2.0", from)
		}
	}
	return nil
}

// checkFromWasFound refuses a version that none of the charts to be released has, since nothing would be checked from it.
func (f *finder) checkFromWasFound() error {
	for _, from := range f.From {
		if found, asked := f.fromFound[from]; asked && !found {
			return fmt.Errorf("--from %s: no chart to be released has that among its earlier versions in %s; name one that is published", from, unit.Redact(f.Repo))
		}
	}
	return nil
}
