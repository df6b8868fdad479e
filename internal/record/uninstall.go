package record

import (
	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/pod"
)

// Uninstall is the removal of a release that has been upgraded.
type Uninstall struct {
	Failure *Failure
	// Held are the objects that stay in Terminating. With any, Left is not known.
	Held []Held
	// Left are the objects that stay, without those that are meant to.
	Left []Left
	// Pods has what held up the pod of a hook.
	Pods []pod.Start
}

// Clean reports whether nothing went wrong.
func (u *Uninstall) Clean() bool { return u.Failure == nil && len(u.Held)+len(u.Left) == 0 }

// Held is an object that was deleted and does not go.
type Held struct {
	Ref        object.Ref
	Finalizers []string
	// OwnFinalizer says that Kubernetes itself does not remove one of them. Without it, the object only waits for others.
	OwnFinalizer bool
	// ForeignKind says that it is a custom resource whose CRD comes from outside the release.
	ForeignKind bool
}

// Left is an object that outlives the release.
type Left struct {
	Ref  object.Ref
	Hook bool
}
