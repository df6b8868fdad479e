package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/discover"
	"github.com/driftgate/driftgate/internal/expand"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/runner"
)

func (a *app) checkCommand() *cobra.Command {
	f := &checkFlags{}
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Install, edit, upgrade and remove charts, and report what the reconciler did",
		Long: `PATH is a chart folder, a .tgz, an oci:// reference, a repository root, or YAML with HelmReleases,
Kustomizations or Applications. The default is the current folder.

For each chart and reconciler, in a cluster of its own, check:
  1. installs the chart, and sees that the reconciler then reports it in sync (install);
  2. makes the usual manual edits, and lets the reconciler correct each (drift);
  3. upgrades with nothing changed, then one image, then only the version (rollout);
  4. removes the release, and lists what is left (uninstall);
  5. with --base, upgrades from the base (upgrade), and compares versions (version).`,
		Example: `  driftgate check charts/web                            # all four reconcilers, side by side
  driftgate check charts/web --reconciler flux:source=git
  driftgate check --base origin/main                    # what changed; only new findings gate`,
		RunE: func(cmd *cobra.Command, paths []string) error { return a.check(cmd.Context(), f, paths) },
	}
	f.register(cmd)
	f.registerBase(cmd)
	return cmd
}

func (a *app) releaseCommand() *cobra.Command {
	f := &checkFlags{}
	cmd := &cobra.Command{
		Use:     "release PATH... --repo URL",
		Short:   "Check charts against their last published versions, before publishing",
		Example: "  driftgate release charts --repo https://charts.example.com\n  driftgate release charts/web --repo oci://registry.example.com/charts",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if f.find.Repo == "" {
				return errors.New("release needs --repo: the URL of the chart repository, or the oci:// path, that you publish to")
			}
			return a.check(cmd.Context(), f, paths)
		},
	}
	f.register(cmd)
	cmd.Flags().StringVar(&f.find.Repo, "repo", "", "`URL` of the chart repository, or oci:// path, that you publish to")
	cmd.Flags().BoolVar(&f.find.RequirePublished, "require-published", false, "exit 3 for a chart with no earlier version in --repo, in place of taking it for a first release")
	cmd.Flags().StringArrayVar(&f.find.From, "from", nil, "also check the upgrade from `N|VERSION`: each of the last N published versions, or that version (repeatable)")
	return cmd
}

func (a *app) check(ctx context.Context, f *checkFlags, paths []string) error {
	options, shard, err := f.resolve()
	if err != nil {
		return err
	}
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, f.timeout, fmt.Errorf("the time limit of %s (--timeout) has passed", f.timeout))
		defer cancel()
	}
	options.TempDir, err = makeTempDir()
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(options.TempDir) }()

	progress := newProgress(a.stderr, f.output.verbose)
	defer progress.clear()
	options.Progress, options.Log = progress.show, progress.log
	if err := f.cluster.apply(&options, a.stderr); err != nil {
		return err
	}
	f.find.Paths, f.find.Config, f.find.TempDir = paths, f.file, options.TempDir
	f.find.Reconcilers = f.reconcilers
	// Loading a plan may start the renderer again, to find another unit's CRDs.
	renderer := expand.New(options.TempDir)
	defer renderer.Close()
	f.find.Renderer = renderer
	found, err := discovering(ctx, f.find, discover.Find)
	renderer.Close()
	if ctx.Err() != nil {
		return couldNotRun{context.Cause(ctx)}
	}
	if err != nil {
		return err
	}
	plans, err := named(found.Plans, f.targets)
	if err != nil {
		return err
	}
	if shard != nil {
		plans = takeShard(shard, plans, baseName(f.find, found))
		if len(plans) == 0 && len(found.Plans) > 0 {
			found.Notes = append(found.Notes, fmt.Sprintf("Shard %d of %d has no targets.", shard.Index, shard.Count))
		}
	}
	options.All = found.All || f.find.Repo != "" // A release is rare, and has no --all.
	options.Partial = slices.ContainsFunc(paths, func(path string) bool { return path != "." }) ||
		len(f.targets) > 0 || shard != nil || options.HasBase && !f.find.All
	if len(f.targets) == 0 {
		options.Skipped, options.Faults = skippedUnits(found), found.Faults
	}
	options.Fixing = runner.Fixing{Rediscover: rediscover(f.find), Take: f.takeFix}
	r, err := runner.Run(ctx, plans, options)
	if err != nil {
		return err
	}
	progress.clear()
	if found.BaseConfig != nil {
		r.ConfigChanges = config.Changes(*found.BaseConfig, f.file)
	}
	r.ConfigChanges = append(r.ConfigChanges, found.ChartTestingChanges...)
	stamp(&r, found, shard, f.cluster.kind)
	if f.conclude != nil {
		return f.conclude(r)
	}
	return a.finish(r, f.output)
}

func makeTempDir() (string, error) {
	dir, err := os.MkdirTemp("", "driftgate-")
	if err != nil {
		return "", couldNotRun{fmt.Errorf("cannot make a temporary folder: %w: set TMPDIR to a writable one", err)}
	}
	return dir, nil
}

func skippedUnits(found discover.Found) []gate.SkippedUnit {
	var units []gate.SkippedUnit
	for _, s := range found.Skipped {
		units = append(units, gate.SkippedUnit{Unchanged: s.Unchanged, Skip: result.Skip{Cause: s.Cause, Reason: s.Reason, Object: s.Name, File: s.Path}})
	}
	return units
}

func stamp(r *result.Result, found discover.Found, shard *result.Shard, clusterKind string) {
	r.Version, r.Commit, r.Shard, r.Cluster.Kind = ownVersion(), found.Commit, shard, clusterKind
	if r.Cluster.Version == "" {
		r.Cluster = nil
	}
	r.Notes = append(r.Notes, found.Notes...)
	gate.Decide(r)
}
