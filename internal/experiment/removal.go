package experiment

import (
	"context"
	"slices"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile/tools"
	"github.com/driftgate/driftgate/internal/record"
	"github.com/driftgate/driftgate/internal/unit"
)

// replaceWith removes the release as its controller would, and installs the next revision among what that leaves.
func (r *release) replaceWith(ctx context.Context, next Revision) (record.Step, error) {
	before := r.state
	removal, err := r.uninstall(ctx)
	if err != nil {
		return record.Step{}, err
	}
	if removal.Failure != nil {
		err := r.look(ctx)
		return record.Step{Before: before, After: r.state, Failure: removal.Failure}, err
	}
	r.state = record.NewState(nil, object.Set{})
	for _, held := range removal.Held {
		if held.OwnFinalizer {
			r.state.Notes = append(r.state.Notes, held.Ref.String()+" has a finalizer, so its removal waits for the controller that owns that.")
		}
	}
	if next.Empty() {
		return record.Step{Before: before, After: r.state}, nil
	}
	r.reconciler, err = tools.New(r.Sandbox, next.Under)
	if err != nil {
		return record.Step{}, err
	}
	in := next.input()
	r.offline, err = r.prepare(ctx, r.reconciler, in, beforeUpgrade)
	if err != nil {
		return record.Step{}, err
	}
	r.revision = next
	failure, err := r.act(ctx, in, func() error { return r.reconciler.Install(ctx, in) })
	return record.Step{Before: before, After: r.state, Failure: failure}, err
}

// accountForNeighbours records which of the objects that an upgrade dropped another unit has now.
// One that only moves to another source of its Application is never deleted.
func accountForNeighbours(upgrade *record.Upgrade, neighbours []unit.Neighbour) {
	for _, neighbour := range neighbours {
		was := upgrade.Before.Live[neighbour.Ref]
		if was == nil || upgrade.After.Live[neighbour.Ref] != nil {
			continue
		}
		if neighbour.Unit != "" {
			upgrade.Handed = append(upgrade.Handed, record.Transfer{Ref: neighbour.Ref, To: neighbour.Unit})
			continue
		}
		upgrade.After.Live[neighbour.Ref], upgrade.Kept = was, append(upgrade.Kept, neighbour.Ref)
		upgrade.Deleted = slices.DeleteFunc(upgrade.Deleted, func(ref object.Ref) bool { return ref == neighbour.Ref })
	}
}

// withoutNeighbours drops from a set what other units supply, which no pod or reference can miss.
func (r Revision) withoutNeighbours(objects object.Set) object.Set {
	for _, neighbour := range r.Neighbours {
		delete(objects, neighbour.Ref)
	}
	return objects
}
