package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/driftgate/driftgate/internal/cluster/embedded"
	"github.com/driftgate/driftgate/internal/expand"
	"github.com/driftgate/driftgate/internal/explain"
	"github.com/driftgate/driftgate/internal/scaffold"
)

// version is set by the release build.
var version string

// ownVersion falls back on what "go install" recorded.
func ownVersion() string {
	info, found := debug.ReadBuildInfo()
	if version == "" && found && strings.HasPrefix(info.Main.Version, "v") {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return cmp.Or(version, "dev")
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version, and those of the tools that it stands for", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.print(fmt.Sprintf("driftgate %s\nKubernetes %s; %s\n", ownVersion(), embedded.Version, explain.Upstream))
		},
	}
}

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "explain [RULE | edits]",
		Short:     "Explain a rule with a failing example and its fix, or list the rules or the edits",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: explain.Topics(),
		RunE: func(_ *cobra.Command, args []string) error {
			text, err := explain.Topic(strings.Join(args, ""))
			if err != nil {
				return err
			}
			return a.print(text)
		},
	}
}

func (a *app) initCommand() *cobra.Command {
	var options scaffold.Options
	cmd := &cobra.Command{
		Use: "init", Short: "Write a config and a GitHub workflow for this repository, overwriting nothing", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			renderer := expand.New("")
			defer renderer.Close()
			options.Renderer = renderer
			outcome, err := scaffold.Init(cmd.Context(), ".", options)
			if err != nil {
				return err
			}
			return a.print(strings.TrimSuffix(outcome.String(), "\n") + "\n")
		},
	}
	cmd.Flags().BoolVar(&options.Forks, "forks", false, "also write the workflow that comments on pull requests from forks and Dependabot")
	return cmd
}

func (a *app) print(text string) error {
	_, err := io.WriteString(a.stdout, text)
	return orCouldNotRun(err)
}
