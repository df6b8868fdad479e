package charts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/unit"
)

// ErrNotFound is a repository's definite answer that it has no such chart or version.
// It is a unit.ErrInvalid too, unless it is a 404 for a URL, which may as well be a repository that has moved.
var ErrNotFound = errors.New("not found")

// ErrNoChart is an artifact in a registry that holds something other than a Helm chart.
var ErrNoChart = errors.New("not a Helm chart")

// catalog is one chart's published versions, in an index or a registry.
type catalog interface {
	versions(ctx context.Context) ([]string, error)
	// resolve turns a version, a range or nothing into what archive takes.
	resolve(ctx context.Context, wanted string, how unit.Artifact) (string, error)
	archive(ctx context.Context, version string, how unit.Artifact) ([]byte, error)
}

// Versions lists what a repository holds of a chart, prereleases included.
func (s *Store) Versions(ctx context.Context, repository, name string) ([]string, error) {
	address, err := s.address(repository, name)
	if err != nil {
		return nil, err
	}
	published, err := s.catalog(ctx, address, name)
	if err != nil {
		return nil, err
	}
	return published.versions(ctx)
}

// downloaded is an archive on disk, and the version, tag or digest under which it was published.
type downloaded struct {
	path, version string
}

func (s *Store) download(ctx context.Context, ref unit.Reference) (downloaded, error) {
	if ref.Name == "" {
		address, _ := s.mirrors.apply(ref.Repository)
		path, err := s.keep(ctx, address, func() ([]byte, error) { return s.web.get(ctx, address, address, maxChartSize) })
		return downloaded{path: path}, err
	}
	address, err := s.address(ref.Repository, ref.Name)
	if err != nil {
		return downloaded{}, err
	}
	published, err := s.catalog(ctx, address, ref.Name)
	if err != nil {
		return downloaded{}, err
	}
	version, err := published.resolve(ctx, ref.Version, ref.Artifact)
	if err != nil {
		return downloaded{}, err
	}
	key := fmt.Sprintf("%s@%s %t %s", address, version, ref.Artifact.ByFlux, ref.Artifact.MediaType)
	path, err := s.keep(ctx, key, func() ([]byte, error) { return published.archive(ctx, version, ref.Artifact) })
	return downloaded{path: path, version: version}, err
}

var errOffline = fmt.Errorf("a published chart is %w, since this command downloads nothing", unit.ErrUnavailable)

// keep holds each download on disk, so that memory does not grow with the number of charts.
func (s *Store) keep(ctx context.Context, key string, fetch func() ([]byte, error)) (string, error) {
	if s.offline {
		return "", errOffline
	}
	return s.downloads.do(ctx, key, func() (string, error) {
		data, err := fetch()
		if err != nil {
			return "", err
		}
		return s.writeTemp(data)
	})
}

func (s *Store) writeTemp(data []byte) (string, error) {
	file, err := os.CreateTemp(s.dir, "download-")
	if err == nil {
		_, err = file.Write(data)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return "", unavailable("the temporary folder", err)
	}
	return file.Name(), nil
}

// address is REPOSITORY/NAME after aliases and mirrors.
func (s *Store) address(repository, name string) (string, error) {
	if alias, isAlias := cutAlias(repository); isAlias {
		repository = cmp.Or(s.aliases[alias], s.web.repositoryURL(alias))
		if repository == "" {
			return "", unit.Invalidf("no repository is named %q; write its URL instead, or add it to chart-repos in ct.yaml", alias)
		}
	}
	address, _ := s.mirrors.apply(strings.TrimRight(repository, "/") + "/" + name)
	if !IsReference(address) {
		return "", fmt.Errorf("cannot fetch from %s: only http, https and oci repositories work; map it to one under mirrors in .driftgate.yaml", unit.Redact(repository))
	}
	return address, nil
}

func cutAlias(repository string) (string, bool) {
	if alias, found := strings.CutPrefix(repository, "@"); found {
		return alias, true
	}
	return strings.CutPrefix(repository, "alias:")
}

func (s *Store) catalog(ctx context.Context, address, name string) (catalog, error) {
	if s.offline {
		return nil, errOffline
	}
	return s.catalogs.do(ctx, address+" "+name, func() (catalog, error) {
		if isWebURL(address) {
			return s.indexCatalog(ctx, strings.TrimSuffix(address, "/"+name), name)
		}
		client, err := s.oci()
		if err != nil {
			return nil, err
		}
		return client.catalog(address)
	})
}

func resolveAmong(published []string, wanted, filter, where string) (string, error) {
	tags, err := regexp.Compile(filter)
	if err != nil {
		return "", unit.Invalidf("%s: the filter for its tags is no regular expression: %w", where, err)
	}
	published = slices.DeleteFunc(slices.Clone(published), func(version string) bool { return !tags.MatchString(strings.ReplaceAll(version, "+", "_")) })
	if version, found := pick(published, wanted); found {
		return version, nil
	}
	if wanted == "" {
		return "", unit.Invalidf("%s: a stable version was %w; name a version", where, ErrNotFound)
	}
	return "", unit.Invalidf("%s: version %q was %w; name one that is published", where, wanted, ErrNotFound)
}
