package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/github"
	"github.com/driftgate/driftgate/internal/result"
)

func (a *app) reportCommand() *cobra.Command {
	var output outputFlags
	var comment bool
	cmd := &cobra.Command{
		Use:     "report FILE.json...",
		Short:   "Merge, render or post saved results",
		Example: "  driftgate report shard-*.json --format markdown",
		RunE: func(cmd *cobra.Command, files []string) error {
			if err := output.validate(); err != nil {
				return err
			}
			merged, err := mergeFiles(files)
			if err != nil {
				return err
			}
			if err := a.finish(merged, output); err != nil || !comment {
				return err
			}
			run, err := github.Load(os.Getenv, a.stderr)
			if err != nil {
				return fmt.Errorf("--comment: %w", err)
			}
			return orCouldNotRun(run.Publish(cmd.Context(), merged))
		},
	}
	output.register(cmd)
	cmd.Flags().BoolVar(&comment, "comment", false, "in a GitHub workflow, post the result on the pull request")
	return cmd
}

func mergeFiles(files []string) (result.Result, error) {
	if len(files) == 0 {
		return result.Result{}, errors.New("report needs the files that check wrote with --output json=FILE")
	}
	var results []result.Result
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return result.Result{}, err
		}
		saved, err := gate.Open(data)
		if err != nil {
			return result.Result{}, fmt.Errorf("%s: %w", file, err)
		}
		results = append(results, saved)
	}
	return gate.Merge(results...), nil
}

func orCouldNotRun(err error) error {
	if err == nil {
		return nil
	}
	return couldNotRun{err}
}
