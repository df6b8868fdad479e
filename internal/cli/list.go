package cli

import (
	"context"
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"github.com/driftgate/driftgate/internal/config"
	"github.com/driftgate/driftgate/internal/discover"
	"github.com/driftgate/driftgate/internal/expand"
	"github.com/driftgate/driftgate/internal/report"
)

var listFormats = []string{"text", "json"}

func (a *app) listCommand() *cobra.Command {
	f := &checkFlags{}
	cmd := &cobra.Command{
		Use:   "list [PATH...]",
		Short: "List the charts, HelmReleases, Kustomizations and Applications, and what cannot be checked",
		Long:  "list shows what check would take from the same paths. It starts no cluster and downloads nothing.",
		RunE:  func(cmd *cobra.Command, paths []string) error { return a.list(cmd.Context(), f, paths) },
	}
	cmd.Flags().StringVar(&f.configFile, "config", "", "settings `FILE` (default: the nearest "+config.FileName+")")
	cmd.Flags().StringVar(&f.output.format, "format", "text", "`FORMAT` on standard output: text, json")
	complete(cmd, "format", listFormats...)
	return cmd
}

func (a *app) list(ctx context.Context, f *checkFlags, paths []string) error {
	if err := oneOf("--format", f.output.format, listFormats); err != nil {
		return err
	}
	settings, err := f.loadConfig()
	if err != nil {
		return err
	}
	tempDir, err := makeTempDir()
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(tempDir) }()
	renderer := expand.New(tempDir)
	defer renderer.Close()

	listing, err := discovering(ctx, discover.Options{Paths: paths, Config: settings, Renderer: renderer, TempDir: tempDir}, discover.List)
	if ctx.Err() != nil {
		return couldNotRun{context.Cause(ctx)}
	}
	if err != nil {
		return err
	}
	if f.output.format == "text" {
		return a.print(report.List(listing))
	}
	text, err := json.MarshalIndent(listing, "", "  ")
	if err != nil {
		return err
	}
	return a.print(string(text) + "\n")
}
