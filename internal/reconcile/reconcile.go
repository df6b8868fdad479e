// Package reconcile is what experiments know of Helm, Flux and Argo CD. Its subpackages are those tools.
package reconcile

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/source/render"
)

// Reconciler manages one release in a sandbox. Its methods that take a Ref may run
// concurrently for different objects; the others run alone.
type Reconciler interface {
	// Namespaces are those that the tool needs beforehand, beyond the release's own and those that output names.
	Namespaces(in render.Input, output render.Output) []string
	// Adopt marks an object that is made beforehand, so that the tool takes it for its own.
	Adopt(in render.Input, obj *unstructured.Unstructured)

	Install(context.Context, render.Input) error
	// Upgrade also takes over a release that another reconciler installed.
	Upgrade(context.Context, render.Input) error
	// Rollback returns to what was installed before the last upgrade. Manifests are then that revision's.
	Rollback(context.Context) error
	// Uninstall may return while objects are still going.
	Uninstall(context.Context) error

	// Manifests are the objects of the last render, crds/ included and hooks left out.
	Manifests() []object.Manifest
	// Correct is one round of what the tool does about drift, for one object.
	Correct(context.Context, object.Ref) Round
	// Resend does to one object what the next upgrade or sync would.
	Resend(context.Context, object.Ref) error
	// Remedies are the settings that might undo an edit by this field manager, least destructive first.
	Remedies(ref object.Ref, manager string) []Remedy
	// Ignores reports whether the user's ignore rules cover all that differs between two states of an object.
	Ignores(ctx context.Context, before, after *unstructured.Unstructured) bool
	// Keeps reports whether the tool leaves a live object in place on purpose when the release drops it.
	Keeps(*unstructured.Unstructured) bool
	// ServerSide reports whether the last install or upgrade used server-side apply, where the tool also has client-side apply.
	ServerSide() bool
}

// Successor is a reconciler that knows more of a release than the cluster holds.
type Successor interface {
	// Inherit takes over what the reconciler before it knew, if that was the same tool under other settings.
	Inherit(previous Reconciler)
}

// Withholder is a reconciler whose ignore rules also keep a new revision from being applied.
type Withholder interface {
	// Withholds reports whether those rules cover all in which an upgraded object differs from a fresh one.
	Withholds(ctx context.Context, fresh, upgraded *unstructured.Unstructured) bool
}

// Noter is a reconciler that may leave part of a release alone, and says so.
type Noter interface {
	// Notes are sentences for the report, about all that it has done so far.
	Notes() []string
}

// PostRenderer is a reconciler that changes a render before it applies it.
type PostRenderer interface {
	// PostRender returns the manifests unchanged if it fails: the install then says why.
	PostRender(in render.Input, manifests []object.Manifest) []object.Manifest
}

// Round is one attempt at correction.
type Round struct {
	// Drift says that the tool compared and saw a difference. Helm never compares.
	Drift bool
	// Seen is that difference, from the live object to the wanted one, as far as it can be told.
	Seen object.Changes
	// Left says that the tool was told only to report drift.
	Left bool
	Err  error
	// KnownIssue names a bug in the tool's version that explains Err.
	KnownIssue string
}

// Remedy is a setting under which a correction can be tried again.
type Remedy struct {
	Setting  string
	TradeOff string
	Correct  func(context.Context, object.Ref) Round
}

// ReplaceTradeOff is what sending whole objects costs.
const ReplaceTradeOff = "replacing an object removes what other controllers wrote to it, such as finalizers and an autoscaler's replica count"
