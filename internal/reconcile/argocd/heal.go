package argocd

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/reconcile"
)

// Correct is self-heal: a sync of the object if it is out of sync, with no hooks.
func (r *Reconciler) Correct(ctx context.Context, ref object.Ref) reconcile.Round {
	return r.heal(ctx, ref, r.options, r.current.settings.NoSelfHeal)
}

func (r *Reconciler) heal(ctx context.Context, ref object.Ref, o options, leave bool) reconcile.Round {
	desired, live, err := r.pair(ctx, ref)
	if err != nil {
		return reconcile.Round{Err: err}
	}
	round := r.compare(ctx, desired, live, o)
	round.Left = round.Drift && leave
	if round.Drift && !leave {
		round.Err = r.send(ctx, desired, live, o)
	}
	return round
}

// Resend implements reconcile.Reconciler.
func (r *Reconciler) Resend(ctx context.Context, ref object.Ref) error {
	return r.resend(ctx, ref, r.options)
}

func (r *Reconciler) resend(ctx context.Context, ref object.Ref, o options) error {
	if r.appHasOption(outOfSyncOnly) {
		return r.heal(ctx, ref, o, false).Err
	}
	desired, live, err := r.pair(ctx, ref)
	if err != nil {
		return err
	}
	return r.send(ctx, desired, live, o)
}

func (r *Reconciler) pair(ctx context.Context, ref object.Ref) (desired, live *unstructured.Unstructured, err error) {
	manifest, found := r.current.byRef[ref]
	if !found {
		return nil, nil, fmt.Errorf("%s is not in the Application", ref)
	}
	live, err = r.sandbox.Get(ctx, manifest.Unstructured)
	return manifest.Unstructured, live, err
}

// Remedies implements reconcile.Reconciler. Self-heal acts only on drift that Argo CD sees,
// so each setting is tried by itself, and then with a sync that someone starts.
func (r *Reconciler) Remedies(_ object.Ref, editor string) []reconcile.Remedy {
	var remedies []reconcile.Remedy
	add := func(setting, tradeOff string, o options) {
		remedies = append(remedies, reconcile.Remedy{
			Setting: setting, TradeOff: tradeOff,
			Correct: func(ctx context.Context, ref object.Ref) reconcile.Round { return r.heal(ctx, ref, o, false) },
		}, reconcile.Remedy{
			Setting: setting + ", and a sync started by hand", TradeOff: tradeOff,
			Correct: func(ctx context.Context, ref object.Ref) reconcile.Round {
				return reconcile.Round{Err: r.resend(ctx, ref, o)}
			},
		})
	}
	if r.ServerSide() && editor != r.options.migrated {
		migrating := r.options
		migrating.migrated = editor
		add("Application annotation argocd.argoproj.io/client-side-apply-migration-manager: "+editor,
			"the annotation takes only one field manager, and each sync reverts every change made by "+editor, migrating)
	}
	replacing := r.options
	replacing.Replace = true
	add("sync option Replace=true", reconcile.ReplaceTradeOff, replacing)
	return remedies
}
