package charts

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/unit"
)

// Repackage copies a chart with other default values, and with build metadata in its version if that is not empty.
func (s *Store) Repackage(ctx context.Context, chart unit.Chart, defaults json.RawMessage, metadata string) (unit.Chart, error) {
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(append([]byte(chart.Digest), defaults...)))
	return s.copies.do(ctx, strings.Join([]string{chart.Dir, digest, metadata}, "\x00"), func() (unit.Chart, error) {
		dir, err := s.newChartDir()
		if err == nil {
			err = repackage(chart.Dir, dir, defaults, metadata)
		}
		if err != nil {
			return unit.Chart{}, unavailable("the temporary folder", err)
		}
		chart.Dir, chart.Digest = dir, digest
		return chart, nil
	})
}

func repackage(from, to string, defaults json.RawMessage, metadata string) error {
	text, err := yaml.JSONToYAML(defaults)
	if err != nil {
		return err
	}
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(to, valuesFile), text, 0o600); err != nil || metadata == "" {
		return err
	}
	described, err := chartutil.LoadChartfile(filepath.Join(to, chartFile))
	if err != nil {
		return err
	}
	version, _, _ := strings.Cut(described.Version, "+")
	described.Version = version + "+" + metadata
	return chartutil.SaveChartfile(filepath.Join(to, chartFile), described)
}
