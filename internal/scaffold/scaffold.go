// Package scaffold writes a repository's first config and workflow.
package scaffold

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/gitops"
)

//go:embed templates
var templates embed.FS

// Outcome says what Init saw and did. Its paths are relative to Root, with forward slashes.
type Outcome struct {
	Root string
	// Charts counts chart folders, and Releases the targets in HelmReleases and Applications.
	Charts   int
	Releases int
	// ChartTesting is the ct.yaml, if there is one.
	ChartTesting string
	Wrote        []string
	// Left are the files that were there already.
	Left []string
}

// Init writes the config and the workflow at the root of the repository that holds dir. It overwrites nothing.
func Init(ctx context.Context, dir string, renderer gitops.Renderer) (o Outcome, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return o, err
	}
	o.Root = config.RepositoryRoot(dir)
	root, err := os.OpenRoot(o.Root)
	if err != nil {
		return o, err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	repo, err := gitops.Scan(ctx, o.Root, nil, gitops.Options{Renderer: renderer})
	if err != nil {
		return o, err
	}
	o.Releases = len(repo.Entries)
	o.findCharts(root.FS())
	err = errors.Join(o.write(root, config.FileName, "config.yaml"), o.write(root, ".github/workflows/driftgate.yaml", "workflow.yaml"))
	return o, err
}

func (o *Outcome) findCharts(files fs.FS) {
	// A folder that cannot be read only makes the count smaller.
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
		case base == "ct.yaml" && o.ChartTesting == "":
			o.ChartTesting = name
		case !entry.IsDir():
		case base == ".git" || base == "node_modules" || base == "vendor" || base == "testdata":
			return fs.SkipDir
		default:
			if _, err := fs.Stat(files, path.Join(name, "Chart.yaml")); err == nil {
				o.Charts++
				return fs.SkipDir
			}
		}
		return nil
	})
}

func (o *Outcome) write(root *os.Root, name, source string) error {
	for _, existing := range []string{name, strings.TrimSuffix(name, ".yaml") + ".yml"} {
		if _, err := root.Lstat(existing); err == nil {
			o.Left = append(o.Left, existing)
			return nil
		}
	}
	if err := o.create(root, name, template.Must(template.ParseFS(templates, "templates/"+source))); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	o.Wrote = append(o.Wrote, name)
	return nil
}

func (o *Outcome) create(root *os.Root, name string, content *template.Template) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	if err := errors.Join(content.Execute(file, o), file.Close()); err != nil {
		// Half a file would be left alone by the next run.
		return errors.Join(err, root.Remove(name))
	}
	return nil
}

// String is the outcome as the command prints it.
func (o Outcome) String() string {
	lines := []string{fmt.Sprintf("Found in %s: %d chart(s), %d Flux or Argo CD release(s).", o.Root, o.Charts, o.Releases)}
	for _, name := range o.Wrote {
		lines = append(lines, "Wrote "+name+".")
	}
	for _, name := range o.Left {
		lines = append(lines, "Left "+name+" as it is.")
	}
	next := "Next: run driftgate check."
	if o.Charts+o.Releases == 0 {
		next = "There is nothing to check yet: add a chart, or list one under targets in " + config.FileName + "."
	}
	return strings.Join(append(lines, next), "\n")
}
