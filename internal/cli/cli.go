// Package cli is driftgate's commands and flags.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/expand"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/report"
	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/unit"
	"github.com/driftgate/driftgate/internal/worker"
)

// couldNotRun marks an error that is not the user's input's fault.
type couldNotRun struct{ error }

// app is one invocation.
type app struct {
	stdout, stderr io.Writer
	// result is that of the command, if it has one.
	result *result.Result
	// stamp, if set, adds to a result before it is written.
	stamp func(*result.Result)
}

// Main runs a command line, or a child process's role, and returns the exit code.
// The caller brings the control plane, so that this package's tests need not link it.
func Main(args []string, stdout, stderr io.Writer, controlPlane func() int) int {
	// A closed pipe is then a failed write. Left alone, the signal ends the process before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	roles := map[child.Role]func() int{child.ControlPlane: controlPlane, child.Worker: worker.Main, child.Renderer: expand.Main}
	if len(args) == 1 && roles[child.Role(args[0])] != nil {
		defer child.Profile(args[0])()
		return roles[child.Role(args[0])]()
	}
	defer child.Profile("command")()
	// Cobra adds the global flags to every command, and Kubernetes' packages put their own --version there.
	pflag.CommandLine = pflag.NewFlagSet("driftgate", pflag.ContinueOnError)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	a := &app{stdout: stdout, stderr: stderr}
	err := a.execute(ctx, args)
	if err != nil && ctx.Err() != nil {
		err = couldNotRun{context.Cause(ctx)}
	}
	if err != nil {
		_, _ = fmt.Fprintln(stderr, "driftgate:", report.Plain(err.Error()))
	}
	switch {
	case errors.As(err, &couldNotRun{}) || errors.Is(err, unit.ErrUnavailable):
		return gate.ExitIncomplete
	case err != nil:
		return gate.ExitUsage
	case a.result != nil:
		return gate.ExitCode(a.result.Outcome)
	}
	return gate.ExitPassed
}

func (a *app) execute(ctx context.Context, args []string) error {
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	return root.ExecuteContext(ctx)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "driftgate",
		Short: "Tell what Helm, Flux or Argo CD will really do with a chart change",
		Long: `driftgate installs a Helm chart into a real Kubernetes API server, edits the live objects as
people do, lets Helm, Flux or Argo CD correct them, and reports what it saw.

Exit codes: 0 passed, 1 a finding gates, 2 bad usage or input, 3 something could not run.`,
		SilenceUsage: true, SilenceErrors: true, Version: ownVersion(),
	}
	// It is what people try first. The help names only the version command, which says more.
	root.Flags().Bool("version", false, "")
	root.Flags().Lookup("version").Hidden = true
	root.AddCommand(a.checkCommand(), a.fixCommand(), a.releaseCommand(), a.listCommand(), a.reportCommand(), a.explainCommand(), a.initCommand(), a.versionCommand(), a.actionCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, cmd.CommandPath())
	})
	return root
}

// complete offers these words for a flag in shell completion.
func complete(cmd *cobra.Command, flag string, words ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // It fails only for an unknown flag.
}
