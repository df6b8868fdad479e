package charts

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"helm.sh/helm/v4/pkg/ignore"

	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// files maps a path within a chart, with forward slashes, to its contents.
type files map[string][]byte

// folderReader walks a chart as Helm's loader does, except that it follows no symlink out of root.
type folderReader struct {
	root   string
	rules  *ignore.Rules
	omits  omitter
	budget *budget
	files  files
}

func readFolder(root, dir string, omits omitter, budget *budget) (files, error) {
	rules, err := ignoreRules(root, dir)
	if err != nil {
		return nil, err
	}
	reader := folderReader{root: root, rules: rules, omits: omits, budget: budget, files: files{}}
	return reader.files, reader.walk([]string{dir}, "")
}

func ignoreRules(root, dir string) (*ignore.Rules, error) {
	text, err := values.ReadConfined(root, filepath.Join(dir, ignore.HelmIgnore))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	rules, err := ignore.Parse(bytes.NewReader(text))
	if err != nil {
		return nil, unit.Invalidf("%s: %w", confine.Display(filepath.Join(dir, ignore.HelmIgnore)), err)
	}
	rules.AddDefaults()
	return rules, nil
}

// walk reads the last folder of trail, which holds every folder on the way to it.
func (r *folderReader) walk(trail []string, prefix string) error {
	if len(trail) > maxPathDepth {
		return errTooDeep
	}
	dir := trail[len(trail)-1]
	entries, err := fs.ReadDir(confine.Root(r.root), dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if confine.IsGitDir(entry.Name()) {
			continue
		}
		if err := r.add(trail, filepath.Join(dir, entry.Name()), path.Join(prefix, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (r *folderReader) add(trail []string, file, name string) error {
	info, err := os.Stat(file)
	if err != nil {
		info, err = os.Lstat(file)
		if err != nil {
			return err
		}
	}
	if r.rules.Ignore(name, info) || !info.IsDir() && r.omits(file) {
		return nil
	}
	file, err = confine.Root(r.root).Resolve(file)
	if err != nil {
		return err
	}
	if info.IsDir() {
		if slices.Contains(trail, file) {
			return unit.Invalidf("%s is a symlink to a folder that holds it; remove it or list it in .helmignore", name)
		}
		if err := r.budget.spend(0); err != nil {
			return err
		}
		return r.walk(append(trail, file), name)
	}
	if err := r.budget.spend(info.Size()); err != nil {
		return err
	}
	data, err := confine.Root(r.root).Read(file, maxChartSize)
	r.files[name] = bytes.TrimPrefix(data, []byte("\ufeff"))
	return err
}
