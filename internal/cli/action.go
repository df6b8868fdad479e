package cli

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/driftgate/driftgate/internal/github"
)

// lastWords is how long a cancelled run may take to say so on the pull request.
const lastWords = time.Second

// actionCommand is what action.yml runs.
func (a *app) actionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "action", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			run, err := github.Load(os.Getenv, a.stdout)
			if err != nil {
				return err
			}
			ctx := cmd.Context()
			run.StopCommands()
			a.stderr = a.stdout
			invocation, err := run.Invocation(ctx)
			if err == nil {
				a.stamp = invocation.Stamp
				err = a.execute(ctx, invocation.Args)
			}
			if ctx.Err() != nil {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastWords)
				defer cancel()
			}
			if a.result == nil {
				return errors.Join(err, run.Fail(ctx, err))
			}
			return errors.Join(err, orCouldNotRun(run.Publish(ctx, *a.result)))
		},
	}
}
