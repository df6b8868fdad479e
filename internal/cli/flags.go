package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/driftgate/driftgate/checks"
	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/discover"
	"github.com/driftgate/driftgate/internal/edit"
	"github.com/driftgate/driftgate/internal/fix"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/runner"
)

// checkFlags are those of check, fix and release.
type checkFlags struct {
	find    discover.Options
	cluster clusterFlags
	output  outputFlags

	configFile, editsFile, installedBy, kubeVersion, failOn, shard string
	reconcilers, checks, apiVersions, targets                      []string
	strictDrift                                                    bool
	timeout                                                        time.Duration
	// file is the config as written, without the flags. resolve reads it.
	file config.Config
	// changed reports whether a flag was given.
	changed func(string) bool
	// These are set by fix: takeFix gets each verified fix, and conclude takes the place of the reports.
	takeFix  func(fix.Proposal)
	conclude func(result.Result) error
}

func (f *checkFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags, f.changed = false, flags.Changed
	flags.StringSliceVarP(&f.find.ValuesFiles, "values", "f", nil, "values `FILE`, as in Helm (repeatable)")
	flags.StringArrayVar(&f.find.Set.Values, "set", nil, "`KEY=VALUE`, as in Helm (repeatable)")
	flags.StringArrayVar(&f.find.Set.Strings, "set-string", nil, "`KEY=VALUE` as a string, as in Helm (repeatable)")
	flags.StringArrayVar(&f.find.Set.JSON, "set-json", nil, "`KEY=JSON`, as in Helm (repeatable)")
	flags.StringVarP(&f.find.Namespace, "namespace", "n", "", "the release's `NAMESPACE` (default driftgate)")
	flags.StringVar(&f.find.ReleaseName, "release-name", "", "the release's `NAME` (default: the chart's)")
	flags.StringVar(&f.kubeVersion, "kube-version", "", "the Kubernetes `VERSION` that templates see (default: the cluster's)")
	flags.StringSliceVar(&f.apiVersions, "api-versions", nil, "further API `VERSIONS` that templates see")
	flags.StringArrayVar(&f.find.CRDs, "crds", nil, "`PATH` of CRDs or other manifests to install first (repeatable)")
	flags.StringArrayVar(&f.reconcilers, "reconciler", nil, spec.Usage())
	flags.StringVar(&f.installedBy, "installed-by", "", "`SPEC` of the reconciler that installed the base, if another one did")
	flags.StringSliceVar(&f.checks, "checks", nil, "`LIST` of "+strings.Join(checks.Names(), ", ")+" (default: all that apply)")
	flags.StringVar(&f.editsFile, "edits", "", "`FILE` of edits to make in place of the catalogue")
	flags.StringArrayVar(&f.targets, "target", nil, "check only the target of this `NAME` (repeatable)")
	flags.StringVar(&f.failOn, "fail-on", "", "the lowest `SEVERITY` that gates: error, warning or never (default error)")
	flags.BoolVar(&f.strictDrift, "strict-drift", false, "make every drift-stuck an error")
	flags.StringVar(&f.shard, "shard", "", "check part `I/N` of the targets")
	flags.DurationVar(&f.timeout, "timeout", 0, "time limit for the whole run, such as 10m")
	flags.StringVar(&f.configFile, "config", "", "settings `FILE` (default: the nearest "+config.FileName+")")
	f.cluster.register(cmd)
	f.output.register(cmd)
	complete(cmd, "reconciler", spec.Names...)
	complete(cmd, "installed-by", spec.Names...)
	complete(cmd, "checks", checks.Names()...)
	complete(cmd, "fail-on", result.FailOnLevels...)
}

func (f *checkFlags) registerBase(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.find.Base, "base", "", "what this change replaces: a chart's `PATH`, or a git ref")
	cmd.Flags().BoolVar(&f.find.All, "all", false, "try every object, and with --base check the targets that did not change too")
}

// resolve checks the flags, and lays them over the config file.
func (f *checkFlags) resolve() (o runner.Options, shard *result.Shard, err error) {
	if err := f.validate(); err != nil {
		return o, nil, err
	}
	shard, err = parseShard(f.shard)
	if err != nil {
		return o, nil, err
	}
	f.file, err = f.loadConfig()
	if err != nil {
		return o, nil, err
	}
	o.Config = f.overlay(f.file)
	o.Reconcilers, o.HasBase, o.ReplayFlags = f.reconcilers, f.find.Base != "" || f.find.Repo != "", f.replayFlags()
	o.ChecksByFlag = len(f.checks) > 0
	if f.installedBy != "" {
		installer, err := spec.Parse(f.installedBy)
		if err != nil {
			return o, nil, fmt.Errorf("--installed-by: %w", err)
		}
		o.InstalledBy = &installer
		if !o.HasBase {
			return o, nil, errors.New("--installed-by needs --base: to migrate an unchanged chart, name the chart itself")
		}
	}
	if f.editsFile != "" {
		data, err := os.ReadFile(f.editsFile)
		if err != nil {
			return o, nil, fmt.Errorf("--edits: %w", err)
		}
		o.Edits, err = edit.Parse(f.editsFile, data)
		return o, shard, err
	}
	return o, shard, nil
}

func (f *checkFlags) validate() error {
	for _, text := range f.reconcilers {
		if _, err := spec.Parse(text); err != nil {
			return err
		}
	}
	for _, name := range f.checks {
		if err := oneOf("--checks", name, checks.Names()); err != nil {
			return err
		}
	}
	if f.failOn != "" {
		if err := oneOf("--fail-on", f.failOn, result.FailOnLevels); err != nil {
			return err
		}
	}
	if _, err := utilversion.ParseGeneric(f.kubeVersion); f.kubeVersion != "" && err != nil {
		return fmt.Errorf("--kube-version %q is no version: write it like 1.34 or v1.34.2", f.kubeVersion)
	}
	if f.timeout < 0 {
		return errors.New("--timeout must not be negative")
	}
	return f.output.validate()
}

func (f *checkFlags) loadConfig() (config.Config, error) {
	path := f.configFile
	if path == "" {
		path, _ = config.Find(".")
	}
	if path == "" {
		return config.Config{}, nil
	}
	return config.Load(path)
}

func (f *checkFlags) overlay(c config.Config) config.Config {
	c.KubeVersion, c.FailOn = cmp.Or(f.kubeVersion, c.KubeVersion), cmp.Or(result.FailOn(f.failOn), c.FailOn)
	if len(f.checks) > 0 {
		c.Checks = f.checks
	}
	if len(f.apiVersions) > 0 {
		c.APIVersions = f.apiVersions
	}
	if f.changed("strict-drift") {
		c.StrictDrift = f.strictDrift
	}
	return c
}

// replayFlags are the flags given that change what a check sees, and are not a target's own.
func (f *checkFlags) replayFlags() []string {
	var flags []string
	for _, flag := range [][2]string{
		{"--config", f.configFile}, {"--edits", f.editsFile}, {"--installed-by", f.installedBy},
		{"--kube-version", f.kubeVersion}, {"--api-versions", strings.Join(f.apiVersions, ",")},
	} {
		if flag[1] != "" {
			flags = append(flags, flag[:]...)
		}
	}
	if f.strictDrift {
		flags = append(flags, "--strict-drift")
	}
	return append(flags, f.cluster.replayFlags()...)
}

func oneOf(flag, value string, allowed []string) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("%s does not take %q: use one of %s", flag, value, strings.Join(allowed, ", "))
	}
	return nil
}
