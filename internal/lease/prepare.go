package lease

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

// SupplyCRDs makes a schemaless stand-in for each custom kind that nobody defines, and reports whether it made any.
func (l *Lease) SupplyCRDs(ctx context.Context, manifests []object.Manifest) (bool, error) {
	for _, manifest := range manifests {
		l.usedKinds.Store(manifest.Ref().GroupKind, true)
	}
	var made []*unstructured.Unstructured
	for _, crd := range l.standIns(manifests) {
		// A kind that cannot be defined is the chart's mistake, which its install will show.
		if l.create(ctx, crd.Unstructured) == nil {
			made = append(made, crd.Unstructured)
			l.standIn.Store(DefinedKind(crd.Unstructured), true)
			l.claim(Claim{GroupVersionResource: crds, Name: crd.GetName()}, func(e *entry) { e.created = false })
		}
	}
	if err := l.Fault(); err != nil {
		return false, err
	}
	return len(made) > 0, l.AwaitCRDs(ctx, made)
}

// Prepare makes what placed manifests take for granted: the namespaces that they write to but do not
// render, and these further ones. On a cluster that is not disposable, it refuses to go on if one of
// the objects is already there.
func (l *Lease) Prepare(ctx context.Context, manifests []object.Manifest, further ...string) error {
	needed := slices.Clone(further)
	for _, manifest := range manifests {
		rendered := slices.ContainsFunc(manifests, func(m object.Manifest) bool {
			return m.GetKind() == object.NamespaceKind.Kind && m.GetName() == manifest.GetNamespace()
		})
		if namespace := manifest.GetNamespace(); namespace != "" && !slices.Contains(needed, namespace) && !rendered {
			needed = append(needed, namespace)
		}
	}
	for _, name := range needed {
		namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
		namespace.SetName(name)
		if err := l.EnsureNamespace(ctx, namespace, slices.Contains(further, name)); err != nil {
			return err
		}
	}
	if l.Access.Disposable {
		return nil
	}
	if err := Each(manifests, func(m object.Manifest) error { return l.refuseForeign(ctx, m) }); err != nil || l.RealPods() {
		return err
	}
	return l.banPods(ctx, manifests)
}

func (l *Lease) refuseForeign(ctx context.Context, manifest object.Manifest) error {
	a, served := l.addressOf(manifest.Ref())
	if !served || l.ledger.has(a) || l.ledger.ownsNamespace(a.namespace) {
		return nil
	}
	live, err := l.Get(ctx, manifest.Unstructured)
	if live != nil {
		return errTaken(live)
	}
	if err != nil || manifest.Ref().GroupKind != object.StatefulSetKind {
		return err
	}
	// A StatefulSet would take over claims that have its claims' names.
	found, err := l.List(ctx, object.ClaimKind, a.namespace, "")
	for _, claim := range found {
		if namedFor(manifest.Unstructured, claim.GetName()) && !l.ledger.has(address{claims.GroupResource(), a.namespace, claim.GetName()}) {
			return errTaken(&claim)
		}
	}
	return err
}

// EnsureNamespace makes the namespace unless it is there. A fixture outlives Reset.
func (l *Lease) EnsureNamespace(ctx context.Context, namespace *unstructured.Unstructured, fixture bool) error {
	var live *unstructured.Unstructured
	// One that an interrupted run left may still be on its way out.
	usable, err := Poll(ctx, l.patience(), func() (_ bool, err error) {
		live, err = l.Get(ctx, namespace)
		return live == nil || live.GetDeletionTimestamp() == nil, err
	})
	switch {
	case err != nil || usable && live != nil:
		return err
	case !usable:
		return fmt.Errorf("namespace %s is being deleted and does not go: use another --namespace", namespace.GetName())
	case l.create(ctx, namespace) != nil:
		return l.Fault() // A name that cannot be a namespace's is for the install to show.
	}
	l.claim(Claim{GroupVersionResource: namespaces, Name: namespace.GetName()}, func(e *entry) { e.fixture, e.created = fixture, false })
	return nil
}

// DropNamespace removes a namespace if the lease made it.
func (l *Lease) DropNamespace(ctx context.Context, name string) error {
	if !l.ledger.ownsNamespace(name) {
		return nil
	}
	claim := Claim{GroupVersionResource: namespaces, Name: name}
	defer l.ledger.forget(claim)
	return l.delete(ctx, claim)
}

// AwaitServiceAccounts waits for the default account of each namespace in which the manifests have a bare Pod.
func (l *Lease) AwaitServiceAccounts(ctx context.Context, manifests []object.Manifest) error {
	for _, manifest := range manifests {
		if manifest.Ref().GroupKind != object.PodKind || !l.ledger.ownsNamespace(manifest.GetNamespace()) {
			continue
		}
		account := Claim{GroupVersionResource: namespaces.GroupVersion().WithResource("serviceaccounts"), Namespace: manifest.GetNamespace(), Name: "default"}
		if _, err := Poll(ctx, l.patience(), func() (bool, error) {
			live, err := l.read(ctx, account)
			return live != nil, err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lease) create(ctx context.Context, obj *unstructured.Unstructured) error {
	client, err := l.Client(obj)
	if err == nil {
		_, err = client.Create(ctx, obj, metav1.CreateOptions{})
	}
	return err
}

func (l *Lease) createFixtures(ctx context.Context, manifests []object.Manifest) error {
	for _, manifest := range manifests {
		mapping, err := l.mapping(manifest.Unstructured)
		if err == nil {
			err = l.create(ctx, manifest.Unstructured)
		}
		if err != nil {
			return fmt.Errorf("cannot create %s: %w", manifest.Source, err)
		}
		l.claim(Claim{GroupVersionResource: mapping.Resource, Name: manifest.GetName()}, func(e *entry) { e.fixture = true })
	}
	return nil
}

// Apply installs the manifests of a prerequisite, CRDs first. A CRD or namespace that the cluster had is left as it is.
func (l *Lease) Apply(ctx context.Context, manifests []object.Manifest, namespace string) error {
	first := func(m object.Manifest) bool { return holdsOthers(m.Unstructured) }
	var applied []*unstructured.Unstructured
	for _, manifest := range manifests {
		if first(manifest) {
			manifest.SetNamespace("")
			l.usedKinds.Store(DefinedKind(manifest.Unstructured), true)
			if err := l.createUnlessThere(ctx, manifest); err != nil {
				return err
			}
			applied = append(applied, manifest.Unstructured)
		}
	}
	if err := l.AwaitCRDs(ctx, applied); err != nil {
		return err
	}
	rest := slices.DeleteFunc(slices.Clone(manifests), first)
	if _, err := l.SupplyCRDs(ctx, rest); err != nil {
		return err
	}
	for _, manifest := range rest {
		l.Place(manifest.Unstructured, namespace)
	}
	if err := l.Prepare(ctx, rest); err != nil {
		return err
	}
	for _, manifest := range rest {
		if err := l.createUnlessThere(ctx, manifest); err != nil {
			return err
		}
	}
	AwaitPolicies(rest)
	return nil
}

func (l *Lease) createUnlessThere(ctx context.Context, manifest object.Manifest) error {
	live, err := l.Get(ctx, manifest.Unstructured)
	if err == nil && live == nil {
		err = l.create(ctx, manifest.Unstructured)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", manifest.Ref(), err)
	}
	return nil
}
