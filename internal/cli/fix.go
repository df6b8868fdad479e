package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/driftgate/driftgate/internal/discover"
	"github.com/driftgate/driftgate/internal/fix"
	"github.com/driftgate/driftgate/internal/fix/patch"
	"github.com/driftgate/driftgate/internal/report"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
)

// fixer is one run of the fix command.
type fixer struct {
	*app
	flags    checkFlags
	dryRun   bool
	verified []fix.Proposal
}

func (a *app) fixCommand() *cobra.Command {
	x := &fixer{app: a}
	cmd := &cobra.Command{
		Use:   "fix [PATH...]",
		Short: "Apply the fixes that hold when the checks run again, and list what is left",
		Long: `fix runs the same checks as check, and edits your templates, or the HelmRelease or Application of a
third-party chart. It makes an edit only if, on an edited copy, the finding is gone, no new one
comes, and the render differs in nothing but the intended fields.

It exits with 0 when it ran, whether or not findings are left.`,
		Example: `  driftgate fix charts/web
  driftgate fix charts/web --dry-run > fix.patch
  driftgate fix --base origin/main                      # only the findings that the change brings`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if x.dryRun && x.flags.output.format != "text" {
				return errors.New("--dry-run prints a patch on standard output: write the report with --output FORMAT=FILE, not --format")
			}
			x.flags.takeFix = func(proposal fix.Proposal) { x.verified = append(x.verified, proposal) }
			x.flags.conclude = func(r result.Result) error { return x.conclude(cmd.Context(), r) }
			return a.check(cmd.Context(), &x.flags, paths)
		},
	}
	cmd.Flags().BoolVar(&x.dryRun, "dry-run", false, "print the fixes as a patch, and change no file")
	x.flags.register(cmd)
	x.flags.registerBase(cmd)
	return cmd
}

// conclude applies the fixes. Its reports are of the files as they were.
func (x *fixer) conclude(ctx context.Context, r result.Result) error {
	if ctx.Err() != nil {
		return couldNotRun{context.Cause(ctx)}
	}
	summary := x.stdout
	if x.dryRun || x.flags.output.format != "text" {
		summary = x.stderr
	}
	if err := x.apply(); err != nil {
		return couldNotRun{err}
	}
	reports := app{stdout: x.stdout}
	if x.flags.output.format == "text" {
		reports.stdout = io.Discard
	}
	_, err := io.WriteString(summary, report.Fixed(r, x.dryRun))
	if err := errors.Join(err, reports.finish(r, x.flags.output)); err != nil {
		return couldNotRun{err}
	}
	if r.Outcome == result.Incomplete {
		return couldNotRun{errors.New("not everything could be checked, so there may be more to fix")}
	}
	return nil
}

func (x *fixer) apply() error {
	var sets [][]result.TextEdit
	contextLines := 1
	for _, proposal := range x.verified {
		if x.dryRun && proposal.Context == fix.Withheld {
			continue
		}
		sets, contextLines = append(sets, proposal.Edits), min(contextLines, proposal.Context)
	}
	edits, apart := patch.Join(sets...)
	if !apart {
		return errors.New("the fixes for two charts change the same lines of a chart that they share: fix one chart at a time")
	}
	files, err := patch.Read(edits)
	if err != nil {
		return fmt.Errorf("no file was changed: %w", err)
	}
	if !x.dryRun {
		return patch.Write(files)
	}
	diff, err := patch.Unified(files, contextLines)
	if err != nil {
		return err
	}
	_, err = io.WriteString(x.stdout, diff)
	return err
}

// rediscover finds plans as if some files had their edits.
func rediscover(options discover.Options) func(context.Context, []patch.File) ([]unit.Plan, error) {
	return func(ctx context.Context, files []patch.File) ([]unit.Plan, error) {
		options.Edited = map[string][]byte{}
		for _, f := range files {
			absolute, err := filepath.Abs(f.Name)
			if err != nil {
				return nil, err
			}
			path, err := filepath.EvalSymlinks(absolute)
			if err != nil {
				return nil, err
			}
			options.Edited[path] = []byte(f.After)
		}
		// Discovery takes its folder to be its own.
		var err error
		again := options
		again.TempDir, err = os.MkdirTemp(options.TempDir, "edited-")
		if err != nil {
			return nil, err
		}
		found, err := discovering(ctx, again, discover.Find)
		return found.Plans, err
	}
}
