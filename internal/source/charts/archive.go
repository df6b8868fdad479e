package charts

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/driftgate/driftgate/internal/unit"
)

// errNoArchive has no mark of its own: whether it is the chart's fault depends on where the bytes came from.
var errNoArchive = errors.New("not a chart archive as helm package makes them")

func unpackDownload(ref unit.Reference, path string, budget *budget) (*bundle, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, unavailable("the temporary folder", err)
	}
	built, err := unpackWhole(data, budget)
	if errors.Is(err, errNoArchive) && !errors.Is(err, unit.ErrInvalid) {
		return nil, unavailable(Describe(ref), fmt.Errorf("what the server sent, perhaps a login page, is %w", err))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Describe(ref), err)
	}
	return built, nil
}

func unpackWhole(data []byte, budget *budget) (*bundle, error) {
	built, err := unpack(data, budget, 0)
	if err != nil {
		return nil, err
	}
	// An archive is installed as it is: Helm fetches nothing for one.
	for _, dependency := range built.metadata.Dependencies {
		if built.subchart(dependency.Name, "") == nil {
			return nil, unit.Invalidf("the archive lacks its dependency %q; run helm dependency build before helm package", dependency.Name)
		}
	}
	return built, nil
}

func unpack(data []byte, budget *budget, nesting int) (*bundle, error) {
	if err := measure(data, budget); err != nil {
		return nil, err
	}
	loaded, err := archive.LoadArchiveFiles(bytes.NewReader(data))
	if err != nil {
		return nil, notAnArchive(err)
	}
	contents := files{}
	for _, file := range loaded {
		contents[file.Name] = file.Data
	}
	if _, found := contents[chartFile]; !found {
		return nil, notAnArchive(errors.New("it holds no Chart.yaml"))
	}
	return newBundle(contents, budget, nesting)
}

// measure reads the headers before Helm reads the contents, as Helm counts neither files nor nested archives.
func measure(data []byte, budget *budget) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return notAnArchive(err)
	}
	// Extended headers are consumed unseen by the tar reader, so the stream as a whole is bounded too.
	stream := &io.LimitedReader{R: unzipped, N: 2 * maxChartSize}
	for entries := tar.NewReader(stream); ; {
		header, err := entries.Next()
		switch {
		case stream.N == 0:
			return errTooLarge
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return notAnArchive(err)
		case strings.Count(header.Name, "/") > maxPathDepth:
			return errTooDeep
		case header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeDir && header.Typeflag != tar.TypeXGlobalHeader:
			return unit.Invalidf("the archive's entry %q is a link or a special file; make the archive with helm package", header.Name)
		}
		if err := budget.spend(header.Size + int64(len(header.Name))); err != nil {
			return err
		}
	}
}

func notAnArchive(cause error) error {
	return fmt.Errorf("%w: %w", errNoArchive, cause)
}
