// Package charts makes private, complete copies of local and published charts.
// It treats every chart as untrusted, and never renders one.
package charts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/unit"
)

// Options configure a Store.
type Options struct {
	// TempDir holds the copies and downloads. The caller removes it.
	TempDir string
	// Mirrors maps a URL prefix to the one to use in its place.
	Mirrors map[string]string
	// Aliases maps a repository's name, as in "@name", to its URL. The user's own repositories are known too.
	Aliases map[string]string
	// Offline makes whatever would be downloaded unavailable.
	Offline bool
}

// Store implements unit.Charts.
type Store struct {
	dir     string
	mirrors mirrors
	aliases map[string]string
	offline bool
	web     *web
	oci     func() (*ociClient, error)

	copies    once[unit.Chart]
	catalogs  once[catalog]
	indexes   once[index]
	downloads once[string]
}

var _ unit.Charts = (*Store)(nil)

// New returns a Store. It reads and writes nothing until it is used.
func New(options Options) *Store {
	return &Store{
		dir:     options.TempDir,
		mirrors: options.Mirrors,
		aliases: options.Aliases,
		offline: options.Offline,
		web:     newWeb(),
		oci:     sync.OnceValues(newOCIClient),
	}
}

// Local copies a chart folder or archive. A relative path starts at root.
func (s *Store) Local(ctx context.Context, root, path string, build unit.Build) (unit.Chart, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return unit.Chart{}, err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(root, path)
	}
	return s.copies.do(ctx, fmt.Sprintf("%q %q %#v", root, path, build), func() (unit.Chart, error) {
		b := builder{store: s, root: root, by: build.By, omits: Omitted(root, build), budget: newBudget()}
		built, err := b.local(ctx, path, nil)
		if err != nil {
			return unit.Chart{}, err
		}
		chart, err := s.save(ctx, built)
		chart.Source = s.source(path)
		if chart.Source != "" {
			chart.Origin = path
		}
		return chart, err
	})
}

// Remote copies a published chart. With no Name, the Repository is the http(s) URL of an archive.
func (s *Store) Remote(ctx context.Context, ref unit.Reference) (unit.Chart, error) {
	archive, err := s.download(ctx, ref)
	if err != nil {
		return unit.Chart{}, err
	}
	chart, err := s.copies.do(ctx, archive.path, func() (unit.Chart, error) {
		built, err := unpackDownload(ref, archive.path, newBudget())
		if err != nil {
			return unit.Chart{}, err
		}
		return s.save(ctx, built)
	})
	if err == nil && ref.Artifact.ByFlux && versionsDiffer(archive.version, chart.Version) {
		return unit.Chart{}, unit.Invalidf("%s: the tag %s holds version %s of the chart, which Flux refuses; name a tag that is the chart's version", Describe(ref), archive.version, chart.Version)
	}
	return chart, err
}

// Differences names the files and subcharts in which the local chart installs something other than the published one.
// A dependency's range that has since gained a higher version is no change to the chart.
func (s *Store) Differences(ctx context.Context, root, path string, ref unit.Reference) ([]string, error) {
	archive, err := s.download(ctx, ref)
	if err != nil {
		return nil, err
	}
	published, err := unpackDownload(ref, archive.path, newBudget())
	if err != nil {
		return nil, err
	}
	local, err := builder{store: s, root: root, omits: Omitted(root, unit.Build{}), budget: newBudget(), published: published}.local(ctx, path, nil)
	if err != nil {
		return nil, err
	}
	ours, ourErr := local.installed()
	theirs, theirErr := published.installed()
	return ours.differences(theirs), errors.Join(ourErr, theirErr)
}

func (s *Store) save(ctx context.Context, built *bundle) (unit.Chart, error) {
	// The digest comes first, so that it does not depend on what a mirror serves for a schema.
	digest, err := built.digest()
	if err != nil {
		return unit.Chart{}, err
	}
	if err := s.sealSchemas(ctx, built); err != nil {
		return unit.Chart{}, err
	}
	dir, err := s.newChartDir()
	if err == nil {
		err = built.write(dir)
	}
	if err != nil {
		return unit.Chart{}, unavailable("the temporary folder", err)
	}
	return unit.Chart{Name: built.metadata.Name, Version: built.metadata.Version, Dir: dir, Digest: digest}, nil
}

func (s *Store) newChartDir() (string, error) {
	dir, err := os.MkdirTemp(s.dir, "chart-")
	if err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// source is empty for archives and for exported bases, which the user cannot open.
func (s *Store) source(path string) string {
	if info, err := os.Stat(path); err != nil || !info.IsDir() || s.dir != "" && confine.Within(s.dir, path) {
		return ""
	}
	return confine.Display(path)
}

func unavailable(what string, cause error) error {
	return fmt.Errorf("%s is %w: %w", what, unit.ErrUnavailable, cause)
}
