// Package discover turns what the user named into plans: which charts, with which values, against which base.
package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/git"
	"github.com/driftgate/driftgate/internal/gitops"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/source/values"
	"github.com/driftgate/driftgate/internal/unit"
)

// Options are the inputs of a run. Paths are relative to the working directory.
type Options struct {
	// Paths default to ".".
	Paths []string
	// Base is a folder, an archive, a published chart or a git ref.
	Base string
	// All keeps the targets that did not change against the base.
	All bool
	// Repo turns on release mode: each chart's base is its last version published there.
	Repo string
	// RequirePublished makes a chart with no earlier version there a base that cannot be read.
	RequirePublished bool
	// From asks for upgrades from more published versions: each is a version, or a count of the last ones.
	From []string
	// Reconcilers are the SPECs on the command line, which take the place of the config's.
	Reconcilers            []string
	ValuesFiles            []string
	Set                    unit.Overrides
	Namespace, ReleaseName string
	CRDs                   []string
	Config                 config.Config
	// Renderer runs the templates that lead to further targets.
	Renderer gitops.Renderer
	// Edited takes the place of manifests' contents, by their absolute paths without symlinks.
	Edited map[string][]byte
	// TempDir is private to the run. The caller removes it once the plans have been used.
	TempDir string
}

// Found is what there is to check.
type Found struct {
	// Plans are sorted by name. There are none only when nothing changed, which a note then says.
	Plans   []unit.Plan
	Notes   []string
	Skipped []Skipped
	Faults  []gate.Fault
	// All says that what did not change is checked too: the user asked for that, or the config changed.
	All bool
	// Commit is the checkout's HEAD; empty outside git.
	Commit string
	// BaseCommit is the commit that the base stood for; empty unless it is a git ref.
	BaseCommit string
	// BaseConfig is the base's own config: nil unless the base is a git ref or a copy of the folder,
	// and empty if the base had none that can be read.
	BaseConfig *config.Config
	// ChartTestingChanges are the differences from the base's ct.yaml that let more pass.
	ChartTestingChanges []result.ConfigChange
}

// Skipped is something that was found and cannot be checked, such as a library chart.
type Skipped struct {
	Name, Path, Reason string
	Cause              result.SkipCause
	// Unchanged says that the base has it just so, and it is listed only because of All or a changed config.
	Unchanged bool
}

// candidate is a target before selection.
type candidate struct {
	// A target is named "stem" or "stem:variant"; where two collide, path replaces stem.
	stem, variant, path string
	// from is the older version that it upgrades from, which follows its name after an @.
	from string
	// key is the same for one target that two paths both lead to.
	key string
	// folder is the absolute path of its chart or manifest, for exclusion.
	folder string
	// explicit is set when the user named its chart.
	explicit bool
	// isUnit is set for what a HelmRelease, a Kustomization or an Application deploys, which unit then describes.
	isUnit  bool
	unit    result.Unit
	changed bool
	base    base
	// charts are those that it installs, and configured is its entry in the config, if it has one.
	charts     []location
	configured *config.Target
	// replay are the arguments that select it: a path, and --target if that has several.
	replay []string
	load   func(context.Context) (unit.Target, error)
}

func (c candidate) name() string {
	if c.from == "" {
		return c.ownName()
	}
	return c.ownName() + "@" + c.from
}

func (c candidate) ownName() string {
	if c.variant == "" {
		return c.stem
	}
	return c.stem + ":" + c.variant
}

// finder holds the state of one Find.
type finder struct {
	Options
	cwd   string
	store *charts.Store
	// given are the values files on the command line, read once because one may be a pipe.
	given    []valuesFile
	crdPaths []string
	// changedPrerequisites remembers, by path, what every candidate asks.
	changedPrerequisites map[string]bool
	libraries            []library
	// gitBases are by checkout root.
	gitBases map[string]*baseTree
	found    Found
	// settled are the charts that need no check, being published as they are.
	settled []string
	// fromFound says, for each version in From that was looked for, whether some chart has it.
	fromFound map[string]bool
	// excludedSkips are the names of what would be listed as skipped, but for the config.
	excludedSkips []string
	// excludedByChartTesting counts the changed charts that ct.yaml leaves out.
	excludedByChartTesting int
	// units are the HelmReleases, Kustomizations and Applications that are no candidates, and hasUnits says that there is any at all.
	units    []result.Unit
	hasUnits bool
}

// Find lists the targets. An error is bad input, unless it wraps unit.ErrUnavailable.
func Find(ctx context.Context, options Options) (Found, error) {
	f, candidates, err := search(ctx, options, false)
	if err != nil {
		return Found{}, err
	}
	if err := f.choose(candidates); err != nil {
		return Found{}, err
	}
	f.found.All = f.All
	return f.found, nil
}

// search returns every candidate, whether or not it changed.
func search(ctx context.Context, options Options, offline bool) (*finder, []candidate, error) {
	f, err := newFinder(options)
	if err != nil {
		return nil, nil, err
	}
	scopes, err := f.scopes()
	if err != nil {
		return nil, nil, err
	}
	f.store = charts.New(charts.Options{TempDir: f.TempDir, Mirrors: f.Config.Mirrors, Aliases: repositoryAliases(scopes), Offline: offline})
	if err := f.openBases(ctx, scopes); err != nil {
		return nil, nil, fmt.Errorf("cannot read the base %s: %w", unit.Redact(f.Base), err)
	}
	var candidates []candidate
	for _, scope := range scopes {
		inScope, err := f.search(ctx, scope)
		if err != nil {
			return nil, nil, err
		}
		candidates = append(candidates, inScope...)
		if scope.inGit && f.found.Commit == "" {
			f.found.Commit = git.Head(ctx, scope.root)
		}
	}
	return f, uniquelyNamed(candidates), f.checkFromWasFound()
}

func newFinder(options Options) (*finder, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	f := &finder{Options: options, gitBases: map[string]*baseTree{}, changedPrerequisites: map[string]bool{}, fromFound: map[string]bool{}}
	var cwdErr, tempErr, configErr error
	f.cwd, cwdErr = realPath(".")
	f.TempDir, tempErr = realPath(f.TempDir)
	f.Config.Dir, configErr = realPath(f.Config.Dir)
	if err := cmp.Or(cwdErr, tempErr, configErr); err != nil {
		return nil, err
	}
	if f.Config.File != "" {
		f.Config.File = filepath.Join(f.Config.Dir, filepath.Base(f.Config.File))
	}
	if len(f.Paths) == 0 {
		f.Paths = []string{"."}
	}
	if err := f.readGivenValues(); err != nil {
		return nil, err
	}
	return f, f.checkPrerequisites()
}

func (o Options) validate() error {
	switch {
	case o.TempDir == "":
		return errors.New("discovery needs a temporary folder")
	case o.Repo != "" && o.Base != "":
		return errors.New("a release is checked against its last published version; drop --base")
	case o.Repo != "" && !charts.IsReference(o.Repo):
		return fmt.Errorf("--repo %s is not a chart repository; give an http(s):// or oci:// URL", unit.Redact(o.Repo))
	}
	return cmp.Or(checkFrom(o.From), values.CheckOverrides(o.Set), checkNames(o.ReleaseName, o.Namespace))
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
