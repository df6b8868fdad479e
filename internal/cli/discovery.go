package cli

import (
	"context"
	"os"

	"github.com/driftgate/driftgate/internal/discover"
)

// discovering runs a search with nothing printed by libraries: kustomize warns of
// each deprecated field in each build, names no file, and takes no writer.
func discovering[T any](ctx context.Context, options discover.Options, search func(context.Context, discover.Options) (T, error)) (found T, err error) {
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return found, couldNotRun{err}
	}
	stderr := os.Stderr
	os.Stderr = nowhere
	defer func() {
		os.Stderr = stderr
		_ = nowhere.Close() // Nothing in it is kept.
	}()
	return search(ctx, options)
}
