package argocd

import (
	"context"
	"errors"
	"io"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/cli-runtime/pkg/resource"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	rbacv1client "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/kubectl/pkg/cmd/apply"
	"k8s.io/kubectl/pkg/cmd/auth"
	kubectldelete "k8s.io/kubectl/pkg/cmd/delete"

	"github.com/driftgate/driftgate/internal/object"
	_ "github.com/driftgate/driftgate/internal/reconcile/argocd/untranslated" // For a faster start.
)

var silence = genericiooptions.IOStreams{Out: io.Discard, ErrOut: io.Discard}

// send writes one object in the way that the Application's options and its own ask for.
func (r *Reconciler) send(ctx context.Context, desired, live *unstructured.Unstructured, o options) error {
	if o.RespectIgnoreDifferences && live != nil {
		var err error
		desired, err = r.keepIgnored(ctx, desired, live)
		if err != nil {
			return err
		}
	}
	either := func(option string) bool { return hasOption(desired, option) || hasOption(live, option) }
	force := either("Force=true")
	serverSide := (o.ServerSideApply || hasOption(desired, "ServerSideApply=true")) && !hasOption(desired, "ServerSideApply=false")
	if serverSide && live != nil && !r.appHasOption("ClientSideApplyMigration=false") {
		if err := r.migrate(ctx, live, o.migrated); err != nil {
			return err
		}
	}
	switch {
	case o.Replace || either("Replace=true"):
		return r.replace(ctx, desired, live, force)
	case serverSide && force:
		return errors.New("error validating options: --force cannot be used with --server-side")
	case !serverSide && desired.GetAPIVersion() == rbacv1.SchemeGroupVersion.String():
		if err := r.reconcileRBAC(desired); err != nil {
			return err
		}
	}
	return r.apply(desired, serverSide, force)
}

// apply is kubectl apply.
func (r *Reconciler) apply(desired *unstructured.Unstructured, serverSide, force bool) error {
	info, err := r.sandbox.Info(desired, agent)
	if err != nil {
		return err
	}
	o := &apply.ApplyOptions{
		IOStreams: silence, Recorder: genericclioptions.NoopRecorder{}, PrintFlags: genericclioptions.NewPrintFlags(""),
		ToPrinter:   func(string) (printers.ResourcePrinter, error) { return printers.NewDiscardingPrinter(), nil },
		VisitedUids: sets.New[types.UID](), VisitedNamespaces: sets.New[string](),
		FieldManager: manager, Overwrite: true, ServerSideApply: serverSide, ForceConflicts: serverSide,
		DeleteOptions: &kubectldelete.DeleteOptions{ForceDeletion: force, CascadingStrategy: metav1.DeletePropagationBackground, GracePeriod: -1},
	}
	o.SetObjects([]*resource.Info{info})
	return o.Run()
}

// reconcileRBAC is kubectl auth reconcile, which re-creates a binding whose role changed.
func (r *Reconciler) reconcileRBAC(desired *unstructured.Unstructured) error {
	typed, err := builtIn().New(desired.GroupVersionKind())
	if err != nil {
		return err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(desired.Object, typed); err != nil {
		return err
	}
	o := auth.NewReconcileOptions(silence)
	o.Visitor = resource.InfoListVisitor{{Object: typed}}
	o.PrintObject = printers.NewDiscardingPrinter().PrintObj
	o.RBACClient, err = rbacv1client.NewForConfig(r.sandbox.Config(agent))
	if err != nil {
		return err
	}
	o.NamespaceClient, err = corev1client.NewForConfig(r.sandbox.Config(agent))
	if err != nil {
		return err
	}
	return o.RunReconcile()
}

// replace is kubectl replace or, for an object that is missing or forced, kubectl create.
func (r *Reconciler) replace(ctx context.Context, desired, live *unstructured.Unstructured, force bool) error {
	info, err := r.sandbox.Info(desired, agent)
	if err != nil {
		return err
	}
	helper, kind := resource.NewHelper(info.Client, info.Mapping), object.RefOf(desired).GroupKind
	if live != nil && (!force || kind == object.CRDKind || kind == object.NamespaceKind) {
		_, err = helper.Replace(info.Namespace, info.Name, true, info.Object)
		return err
	}
	if live != nil {
		if err := r.sandbox.Delete(ctx, live); err != nil {
			return err
		}
	}
	_, err = helper.Create(info.Namespace, true, info.Object)
	return err
}

// migrate hands one manager's fields to Argo CD's, so that the apply that follows drops its additions.
func (r *Reconciler) migrate(ctx context.Context, live *unstructured.Unstructured, from string) error {
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(live, sets.New(from), manager)
	if err != nil || patch == nil {
		return err
	}
	client, err := r.sandbox.Client(live)
	if err == nil {
		_, err = client.Patch(ctx, live.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{})
	}
	return err
}
