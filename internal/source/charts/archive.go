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
)

func unpackFile(path string, budget *budget) (*bundle, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() > budget.bytes {
		return nil, errTooLarge
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	built, err := unpack(data, budget, 0)
	if err != nil {
		return nil, err
	}
	// An archive is installed as it is: Helm fetches nothing for one.
	for _, dependency := range built.metadata.Dependencies {
		if built.subchart(dependency.Name, "") == nil {
			return nil, fmt.Errorf("the archive lacks its dependency %q; run helm dependency build before helm package", dependency.Name)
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
			return fmt.Errorf("the archive's entry %q is a link or a special file; make the archive with helm package", header.Name)
		}
		if err := budget.spend(header.Size + int64(len(header.Name))); err != nil {
			return err
		}
	}
}

func notAnArchive(cause error) error {
	return fmt.Errorf("not a chart archive as helm package makes them: %w", cause)
}
