// Package git runs git, and reads an earlier commit of a checkout without writing to its work tree, index or refs.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/driftgate/driftgate/internal/unit"
)

// timeout bounds one command, which may have to fetch.
const timeout = 10 * time.Minute

// Error is a git command that failed. It is a unit.ErrUnavailable.
type Error struct {
	Subcommand string
	// ExitCode is -1 if git did not start, or was ended.
	ExitCode int
	// Cause is git's own words, or else how it ended.
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("git %s failed: %s", e.Subcommand, e.Cause) }

// Unwrap says that the failure is not the input's fault.
func (*Error) Unwrap() error { return unit.ErrUnavailable }

// answeredNo recognises the status with which git's queries say that there is no such thing.
func answeredNo(err error) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && failed.ExitCode == 1
}

// Run runs a subcommand in dir, with hooks and prompts off, and returns its output without the last newline.
func Run(ctx context.Context, dir, subcommand string, args ...string) (string, error) {
	return command{root: dir}.run(ctx, subcommand, args...)
}

// command runs git in one checkout.
type command struct {
	root string
	// index replaces the checkout's own, which even git diff may rewrite.
	index string
	// settings are further name=value pairs of git's configuration.
	settings []string
	input    []byte
}

func (c command) run(ctx context.Context, subcommand string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not end within %s", timeout))
	defer cancel()
	var options []string
	for _, setting := range append([]string{"core.hooksPath=" + os.DevNull, "core.fsmonitor=false", "core.splitIndex=false"}, c.settings...) {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(options, []string{subcommand}, args)...)
	cmd.Dir = c.root
	cmd.Env = append(slices.DeleteFunc(os.Environ(), locatesRepository), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	if c.index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+c.index)
	}
	cmd.Stdin = bytes.NewReader(c.input)
	cmd.WaitDelay = time.Second // A fetch's own children may hold the pipes.
	output, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", failure(subcommand, cmp.Or(context.Cause(ctx), err))
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}

func failure(subcommand string, err error) *Error {
	exit, exited := errors.AsType[*exec.ExitError](err)
	if !exited {
		return &Error{Subcommand: subcommand, ExitCode: -1, Cause: err.Error()}
	}
	words := strings.Join(strings.Fields(string(exit.Stderr)), " ")
	if !exit.Exited() {
		words = strings.TrimSpace(words + " (" + exit.String() + ")")
	}
	silence := fmt.Sprintf("it ended with status %d and printed no reason", exit.ExitCode())
	return &Error{Subcommand: subcommand, ExitCode: exit.ExitCode(), Cause: cmp.Or(words, silence)}
}

// locatesRepository recognises what git sets for its hooks, which may describe another checkout.
func locatesRepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}, name)
}

// list runs a command whose output is separated by NUL.
func (c command) list(ctx context.Context, subcommand string, args ...string) ([]string, error) {
	output, err := c.run(ctx, subcommand, args...)
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}
