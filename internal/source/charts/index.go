package charts

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	repo "helm.sh/helm/v4/pkg/repo/v1"

	"github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// index maps a chart's name and version to its archive. The rest of an index.yaml is large and unused.
type index map[string]map[string]listing

// listing is what an index says of an archive. Either part may be missing.
type listing struct {
	url, digest string
}

// indexCatalog is a chart in an HTTP repository.
type indexCatalog struct {
	store            *Store
	repository, name string
	archives         map[string]listing
}

func (s *Store) indexCatalog(ctx context.Context, repository, name string) (catalog, error) {
	listed, err := s.indexes.do(ctx, repository, func() (index, error) { return s.readIndex(ctx, repository) })
	if err != nil {
		return nil, err
	}
	if len(listed[name]) == 0 {
		return nil, unit.Invalidf("chart %q was %w in the index of %s", name, ErrNotFound, unit.Redact(repository))
	}
	return indexCatalog{store: s, repository: repository, name: name, archives: listed[name]}, nil
}

func (s *Store) readIndex(ctx context.Context, repository string) (index, error) {
	address, err := repo.ResolveReferenceURL(repository, "index.yaml")
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid URL", unit.Redact(repository))
	}
	data, err := s.web.get(ctx, repository, address, maxIndexSize)
	if err != nil {
		return nil, err
	}
	parsed, err := s.parseIndex(data)
	if err != nil {
		// A login page or a half-written index says nothing about what is published.
		return nil, unavailable(unit.Redact(address), fmt.Errorf("it is not a chart index: %w", err))
	}
	listed := index{}
	for name, entries := range parsed.Entries {
		listed[name] = map[string]listing{}
		for _, entry := range entries {
			archive := listing{digest: strings.ToLower(strings.TrimPrefix(entry.Digest, "sha256:"))}
			if len(entry.URLs) > 0 {
				archive.url = s.archiveURL(repository, entry.URLs[0])
			}
			if listed[name][entry.Version].url == "" {
				listed[name][entry.Version] = archive
			}
		}
	}
	return listed, nil
}

func (s *Store) parseIndex(data []byte) (*repo.IndexFile, error) {
	if err := values.CheckAliases(data); err != nil {
		return nil, err
	}
	file, err := s.writeTemp(data)
	if err != nil {
		return nil, err
	}
	parsed, err := repo.LoadIndexFile(file)
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // Without the temporary file's name.
	}
	return parsed, err
}

// archiveURL mirrors only an absolute URL: a relative one already points at the mirror.
func (s *Store) archiveURL(repository, listed string) string {
	if mapped, mirrored := s.mirrors.apply(listed); mirrored {
		return mapped
	}
	if resolved, err := repo.ResolveReferenceURL(repository, listed); err == nil {
		return resolved
	}
	return listed
}

func (c indexCatalog) versions(context.Context) ([]string, error) {
	return slices.Collect(maps.Keys(c.archives)), nil
}

func (c indexCatalog) resolve(_ context.Context, wanted string, how unit.Artifact) (string, error) {
	return resolveAmong(slices.Collect(maps.Keys(c.archives)), wanted, how.TagFilter, unit.Redact(c.repository)+"/"+c.name)
}

func (c indexCatalog) archive(ctx context.Context, version string, _ unit.Artifact) ([]byte, error) {
	listed := c.archives[version]
	if listed.url == "" {
		return nil, unavailable(c.name+" "+version, fmt.Errorf("the index of %s lists it without a URL", unit.Redact(c.repository)))
	}
	data, err := c.fetch(ctx, listed.url)
	if errors.Is(err, ErrNotFound) {
		return nil, unavailable(unit.Redact(listed.url), errors.New("the index lists it, but the server does not have it"))
	}
	if err == nil && !listed.matches(data) {
		return nil, unavailable(unit.Redact(listed.url), errors.New(
			"what the server sent does not have the digest that the index lists; it may be a login page, or the index is stale and needs helm repo index"))
	}
	return data, err
}

// matches takes any data where there is no SHA-256 to compare with. For an oci:// URL the digest may be the manifest's.
func (l listing) matches(data []byte) bool {
	sum := fmt.Sprintf("%x", sha256.Sum256(data))
	return !isWebURL(l.url) || len(l.digest) != len(sum) || l.digest == sum
}

// fetch also takes an oci:// URL, which an index may list for a chart that has moved to a registry.
func (c indexCatalog) fetch(ctx context.Context, address string) ([]byte, error) {
	if isWebURL(address) {
		return c.store.web.get(ctx, c.repository, address, maxChartSize)
	}
	ref, err := ParseReference(address)
	if err != nil {
		return nil, err
	}
	client, err := c.store.oci()
	if err != nil {
		return nil, err
	}
	moved, err := client.catalog(ref.Repository + "/" + ref.Name)
	if err != nil {
		return nil, err
	}
	return moved.archive(ctx, ref.Version, unit.Artifact{})
}
