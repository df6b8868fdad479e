// Package expand runs the templates that discovery meets: a chart that renders Applications, an ApplicationSet, a ResourceSet.
//
// An error wraps unit.ErrInvalid if a template is at fault or breaks a limit, and unit.ErrUnavailable otherwise.
package expand

import (
	"context"

	"github.com/driftgate/driftgate/internal/unit"
)

// InProcess renders with no limit on time or memory. It is what the child runs, and is otherwise for tests.
type InProcess struct{}

// Chart gives what Helm 4's "helm template" prints with no cluster, less hooks and tests.
func (InProcess) Chart(ctx context.Context, release unit.Release) (string, error) {
	return renderChart(ctx, release)
}

// Templates fills each of the batch's texts with each of its inputs. The result is by input, then by text.
func (InProcess) Templates(_ context.Context, batch Batch) ([][]Filled, error) {
	return batch.fill()
}
