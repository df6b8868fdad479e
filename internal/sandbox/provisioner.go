package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftgate/driftgate/internal/object"
)

const (
	binderManager = "kube-controller-manager"
	// The binder leaves these annotations on a PersistentVolumeClaim.
	bindCompleted     = "pv.kubernetes.io/bind-completed"
	boundByController = "pv.kubernetes.io/bound-by-controller"
)

// volumeFor names the volume that a PersistentVolumeClaim gets. It is the same in every run.
func volumeFor(pvc *unstructured.Unstructured) string {
	return fmt.Sprintf("%s-%08x", simulatedMark, crc32.ChecksumIEEE([]byte(pvc.GetNamespace()+"/"+pvc.GetName())))
}

// bind binds a PersistentVolumeClaim that is not yet bound.
func (box *Sandbox) bind(ctx context.Context, live *unstructured.Unstructured) error {
	var pvc corev1.PersistentVolumeClaim
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &pvc); err != nil {
		return err
	}
	var err error
	switch {
	case pvc.Status.Phase == corev1.ClaimBound:
	case box.Access.Disposable:
		err = box.writeBinding(ctx, &pvc, volumeFor(live))
	// One that names its volume is the cluster's own binder's to bind.
	case pvc.Spec.VolumeName == "" || pvc.Spec.VolumeName == volumeFor(live):
		err = box.offerVolume(ctx, &pvc, volumeFor(live))
	}
	if err != nil {
		return fmt.Errorf("cannot bind %s: %w", object.RefOf(live), err)
	}
	return nil
}

// writeBinding does the binder's work, on a cluster that has none.
func (box *Sandbox) writeBinding(ctx context.Context, pvc *corev1.PersistentVolumeClaim, volume string) error {
	client := box.clientFor(Item{GroupVersionResource: pvcs, Namespace: pvc.Namespace})
	options := metav1.PatchOptions{FieldManager: binderManager}
	if cmp.Or(pvc.Spec.VolumeName, volume) == volume {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"yes",%q:"yes"}},"spec":{"volumeName":%q}}`, bindCompleted, boundByController, volume)
		if _, err := client.Patch(ctx, pvc.Name, types.MergePatchType, patch, options); err != nil {
			return err
		}
	}
	patch, err := json.Marshal(map[string]corev1.PersistentVolumeClaimStatus{"status": {
		Phase: corev1.ClaimBound, AccessModes: pvc.Spec.AccessModes, Capacity: capacityOf(pvc),
	}})
	if err != nil {
		return err
	}
	_, err = client.Patch(ctx, pvc.Name, types.MergePatchType, patch, options, "status")
	return err
}

func capacityOf(pvc *corev1.PersistentVolumeClaim) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: *pvc.Spec.Resources.Requests.Storage()}
}

// offerVolume reserves for the PersistentVolumeClaim a volume of a driver that does not exist,
// and waits for the cluster's binder. There is no storage behind it.
func (box *Sandbox) offerVolume(ctx context.Context, pvc *corev1.PersistentVolumeClaim, name string) error {
	volume := &corev1.PersistentVolume{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolume"}, ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: simulatedMark, VolumeHandle: name}},
			ClaimRef:               &corev1.ObjectReference{APIVersion: "v1", Kind: pvc.Kind, Namespace: pvc.Namespace, Name: pvc.Name, UID: pvc.UID},
			AccessModes:            pvc.Spec.AccessModes, Capacity: capacityOf(pvc), VolumeMode: pvc.Spec.VolumeMode,
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimRetain,
		},
	}
	if class := pvc.Spec.VolumeAttributesClassName; class != nil && *class != "" {
		volume.Spec.VolumeAttributesClassName = class
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(volume)
	if err != nil {
		return err
	}
	item := Item{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("persistentvolumes"), Name: name}
	// An earlier PersistentVolumeClaim of that name may have had one.
	if box.inventory.has(item.address()) {
		if err := box.delete(ctx, item); err != nil {
			return err
		}
	}
	if err := box.create(ctx, &unstructured.Unstructured{Object: content}); err != nil {
		return err
	}
	box.track(item, func(e *entry) { e.created = false })
	bound, err := Poll(ctx, box.timeout(), func() (bool, error) {
		live, err := box.read(ctx, Item{GroupVersionResource: pvcs, Namespace: pvc.Namespace, Name: pvc.Name})
		return live == nil || object.Text(live.Object, "status", "phase") == string(corev1.ClaimBound), err
	})
	if err == nil && !bound {
		err = fmt.Errorf("nothing bound it to PersistentVolume/%s within %s: the cluster needs kube-controller-manager", name, box.timeout())
	}
	return err
}

func hideBinding(pvc *unstructured.Unstructured) {
	if object.Text(pvc.Object, "spec", "volumeName") == volumeFor(pvc) {
		unstructured.RemoveNestedField(pvc.Object, "spec", "volumeName")
		unstructured.RemoveNestedField(pvc.Object, "metadata", "annotations", bindCompleted)
		unstructured.RemoveNestedField(pvc.Object, "metadata", "annotations", boundByController)
	}
}
