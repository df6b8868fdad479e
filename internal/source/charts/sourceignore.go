package charts

import (
	"path/filepath"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/driftgate/driftgate/internal/unit"
)

// omitter reports whether a file, by its absolute path, never reaches the tool that builds the chart.
type omitter func(file string) bool

// Omitted follows source-controller, which drops its default exclusions once the repository has a pattern of its own.
func Omitted(root string, build unit.Build) func(file string) bool {
	if !build.GitArtifact {
		return func(string) bool { return false }
	}
	var patterns []gitignore.Pattern
	for _, file := range build.Ignore {
		patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(file.Text), segments(file.Dir))...)
	}
	matcher := sourceignore.NewDefaultMatcher(nil, nil)
	if len(patterns) > 0 {
		matcher = sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
	}
	return func(file string) bool {
		rel, err := filepath.Rel(root, file)
		return err == nil && matcher.Match(segments(filepath.ToSlash(rel)), false)
	}
}

func segments(path string) []string {
	if path == "." {
		return nil
	}
	return strings.Split(path, "/")
}
