package discover

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

const exampleSuffix = "-values.yaml"

// example is a values file in a chart's ci/ folder.
type example struct {
	valuesFile
	// retired is set for one that only the base has.
	retired bool
}

func (e example) name() string { return strings.TrimSuffix(filepath.Base(e.path), ".yaml") }

// examplesIn lists the files of a chart's ci/ folder that end in suffix.
func examplesIn(where location, suffix string) ([]example, error) {
	dir := filepath.Join(where.path, "ci")
	if !isDir(dir) {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	var examples []example
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			examples = append(examples, example{valuesFile: valuesFile{root: where.root, path: filepath.Join(dir, entry.Name())}})
		}
	}
	return examples, err
}

// examples are the chart's ci/ files, and those that the change deletes: users keep such values, whatever the chart tests.
func (f *finder) examples(ctx context.Context, s *scope, where location, name string) ([]example, error) {
	if len(f.given) > 0 || where.isRemote() {
		return nil, nil
	}
	current, err := examplesIn(where, exampleSuffix)
	if err != nil {
		return nil, err
	}
	earlier, err := f.earlierExamples(ctx, s.base, where, name)
	if err != nil {
		return nil, unreadableBase(err)
	}
	var retired []example
	for _, before := range earlier {
		if slices.ContainsFunc(current, func(now example) bool { return now.name() == before.name() }) {
			continue
		}
		renamed := slices.IndexFunc(current, func(now example) bool {
			return sameText(now.valuesFile, before.valuesFile) && !slices.ContainsFunc(earlier, func(e example) bool { return e.name() == now.name() })
		})
		if renamed >= 0 {
			current[renamed].inBase = true
			continue
		}
		before.inBase, before.retired = true, true
		// A file that was no values never served anybody.
		if _, err := before.read(values.Parse); !errors.Is(err, unit.ErrInvalid) {
			retired = append(retired, before)
		}
	}
	return append(current, retired...), nil
}

func (f *finder) earlierExamples(ctx context.Context, b base, where location, name string) ([]example, error) {
	switch {
	case b.chart != nil:
		folder, err := f.folderOf(ctx, *b.chart)
		if err != nil {
			return nil, err
		}
		return examplesIn(folder, exampleSuffix)
	case b.tree == nil || !b.pathChanged(where.path) || !slices.ContainsFunc(b.tree.Deleted(), isExample):
		return nil, nil
	}
	dir, err := b.tree.earlierChart(ctx, where.path, name)
	if errors.As(err, &noBase{}) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return examplesIn(location{root: b.tree.root, path: dir}, exampleSuffix)
}

func isExample(file string) bool {
	return strings.HasSuffix(file, exampleSuffix) && path.Base(path.Dir(file)) == "ci"
}

// sameText is false for a file that cannot be read, which is then told where it is loaded.
func sameText(a, b valuesFile) bool {
	textA, errA := values.ReadConfined(a.root, a.path)
	textB, errB := values.ReadConfined(b.root, b.path)
	return errA == nil && errB == nil && bytes.Equal(textA, textB)
}

// noteMisnamedExamples names the files that look like targets, and that chart-testing leaves out too.
func (f *finder) noteMisnamedExamples(where location) error {
	if len(f.given) > 0 || where.isRemote() {
		return nil
	}
	misnamed, err := examplesIn(where, "-values.yml")
	var files []string
	for _, file := range misnamed {
		files = append(files, confine.Display(file.path))
	}
	f.noteList("Not targets, since ci/ files must end in "+exampleSuffix, files)
	return err
}
