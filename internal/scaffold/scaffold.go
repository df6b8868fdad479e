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
	"slices"
	"strings"
	"text/template"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/gitops"
)

//go:embed templates
var templates embed.FS

const (
	workflowFile = ".github/workflows/driftgate.yaml"
	commentFile  = ".github/workflows/driftgate-comment.yaml"
)

// Options are what the user asks of Init.
type Options struct {
	Renderer gitops.Renderer
	// Forks adds the workflow that comments on pull requests from forks.
	Forks bool
}

// Outcome says what Init saw and did. Its paths are relative to Root, with forward slashes.
type Outcome struct {
	Root string
	// Charts counts chart folders, and Releases the HelmReleases, Kustomizations and sources of Applications.
	Charts   int
	Releases int
	// ChartTesting is the ct.yaml, if there is one.
	ChartTesting string
	// Branch is the default branch, and Forks says that the workflows comment on forks' pull requests.
	Branch string
	Forks  bool
	// BumpsSeparately says that the charts' versions rise in changes of their own.
	BumpsSeparately bool
	Wrote           []string
	// Left are the files that were there already.
	Left []string
}

// Init writes the config and the workflow at the root of the repository that holds dir. It overwrites nothing.
func Init(ctx context.Context, dir string, options Options) (o Outcome, err error) {
	dir, err = filepath.Abs(dir)
	if err != nil {
		return o, err
	}
	o.Root = config.RepositoryRoot(dir)
	root, err := os.OpenRoot(o.Root)
	if err != nil {
		return o, err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	repo, err := gitops.Scan(ctx, o.Root, nil, gitops.Options{Renderer: options.Renderer})
	if err != nil {
		return o, err
	}
	o.Releases = len(repo.Entries)
	charts := o.findCharts(root.FS())
	o.Charts, o.Branch, o.Forks = len(charts), defaultBranch(ctx, o.Root), options.Forks
	o.BumpsSeparately, err = bumpsSeparately(ctx, o.Root, charts)
	if err != nil {
		return o, fmt.Errorf("read the charts' history: %w", err)
	}
	err = errors.Join(o.write(root, config.FileName, "config.yaml"), o.write(root, workflowFile, "workflow.yaml"))
	if o.Forks {
		err = errors.Join(err, o.write(root, commentFile, "comment.yaml"))
	}
	return o, err
}

func (o *Outcome) findCharts(files fs.FS) (charts []string) {
	// A folder that cannot be read only makes the count smaller.
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
		case base == "ct.yaml" && o.ChartTesting == "":
			o.ChartTesting = name
		case !entry.IsDir():
		case base == ".git" || base == "node_modules" || base == "vendor" || base == "testdata":
			return fs.SkipDir
		case name != "." && strings.Contains("/"+name, "/."): // A check passes over hidden folders, but ct.yaml is often in one.
		default:
			if _, err := fs.Stat(files, path.Join(name, "Chart.yaml")); err == nil {
				charts = append(charts, name)
				return fs.SkipDir
			}
		}
		return nil
	})
	return charts
}

func (o *Outcome) write(root *os.Root, name, source string) error {
	for _, existing := range []string{name, strings.TrimSuffix(name, ".yaml") + ".yml"} {
		if _, err := root.Lstat(existing); err == nil {
			o.Left = append(o.Left, existing)
			return nil
		}
	}
	// Workflows use the usual delimiters themselves.
	content := template.Must(template.New(source).Delims("<<", ">>").ParseFS(templates, "templates/"+source))
	if err := o.create(root, name, content); err != nil {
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
	lines := []string{fmt.Sprintf("Found in %s: %d chart(s), %d Flux or Argo CD unit(s).", o.Root, o.Charts, o.Releases)}
	for _, name := range o.Wrote {
		lines = append(lines, "Wrote "+name+".")
	}
	for _, name := range o.Left {
		lines = append(lines, "Left "+name+" as it is.")
	}
	if o.BumpsSeparately && slices.Contains(o.Wrote, config.FileName) {
		lines = append(lines, "Turned version-not-bumped off: this repository raises chart versions in separate changes.")
	}
	switch {
	case !o.Forks:
		lines = append(lines, "Pull requests from forks get a job summary and no comment. For a comment too, run driftgate init --forks.")
	case !slices.Contains(o.Wrote, workflowFile):
		lines = append(lines, commentFile+" needs the result as an artifact. If "+workflowFile+" uploads none, delete that file and run this again.")
	}
	next := "Next: run driftgate check."
	if o.Charts+o.Releases == 0 {
		next = "There is nothing to check yet: add a chart, or list one under targets in " + config.FileName + "."
	}
	return strings.Join(append(lines, next), "\n")
}
