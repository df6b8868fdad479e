package gitops

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	kube "github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/unit"
)

func (r *release) isPlain() bool { return r.Release.Manifests != nil }

// takeObjects makes the release one of plain manifests. Units and their sources are left out: they are followed, not applied.
func (r *release) takeObjects(objects []object, namespace string) {
	r.Release.Name, r.Release.Namespace = r.name, namespace
	r.Release.Manifests, r.Bump = &unit.Manifests{Kind: r.kind.Kind, Name: r.name}, unit.BumpNeedless
	for _, o := range objects {
		switch {
		case o.kind.Group == sourceGroup || o.kind == artifactGeneratorKind || o.kind == fluxInstanceKind:
			r.resources = append(r.resources, o.settings("interval", "timeout"))
		case o.leadsToRelease():
		case isEncrypted(string(o.json)):
			r.resources = append(r.resources, o.resource())
			standIn, usable := withoutCiphertext(o)
			if usable {
				r.objects = append(r.objects, standIn)
			}
		default:
			r.objects = append(r.objects, o)
		}
	}
}

// unreadable stands for each value that SOPS has encrypted. It is JSON, which some types of Secret demand.
const unreadable = `{"sops":"unreadable"}`

// withoutCiphertext gives a Secret or a ConfigMap its keys, which pods may need, with values that the API server takes.
func withoutCiphertext(o object) (_ object, usable bool) {
	fields, err := decode[map[string]json.RawMessage](o)
	if err != nil || o.kind != kube.SecretKind && o.kind != kube.ConfigMapKind {
		return o, false
	}
	delete(fields, "sops")
	standIns := map[string]string{"data": unreadable, "stringData": unreadable}
	if o.kind == kube.SecretKind {
		standIns["data"] = base64.StdEncoding.EncodeToString([]byte(unreadable))
	}
	for field, standIn := range standIns {
		var data map[string]string
		if json.Unmarshal(fields[field], &data) != nil {
			continue
		}
		for key, value := range data {
			if isEncrypted(value) {
				data[key] = standIn
			}
		}
		fields[field], _ = json.Marshal(data) // Texts always marshal.
	}
	o.json, err = json.Marshal(fields)
	return o, err == nil && !isEncrypted(string(o.json))
}

// refOf is what the cluster knows one of the release's objects by.
func (r *release) refOf(o object) kube.Ref {
	ref := kube.Ref{GroupKind: o.kind, Namespace: o.namespace, Name: o.name}
	if ref.Namespace == "" && r.kind == applicationKind && !isClusterScoped(o) {
		ref.Namespace = r.Release.Namespace
	}
	return ref
}

func isClusterScoped(o object) bool {
	header, _ := decode[metav1.TypeMeta](o) // It was decoded when it was read.
	return openapi.IsCertainlyClusterScoped(kyaml.TypeMeta{APIVersion: header.APIVersion, Kind: header.Kind})
}

// loadManifests adds the plain objects, with their files and what was substituted into them.
func (r *release) loadManifests(loaded *unit.Release) {
	manifests := unit.Manifests{Kind: r.kind.Kind, Name: r.name, Texts: map[string]string{}}
	for _, o := range r.objects {
		file := r.cluster.shown(o.file)
		manifests.Objects = append(manifests.Objects, unit.Manifest{Ref: r.refOf(o), File: file, JSON: o.json, Guessed: len(o.unknown) > 0})
		loaded.Secrets = append(loaded.Secrets, o.secrets...)
		_, isRead := manifests.Texts[file]
		if !isRead && !r.cluster.isDir(o.file) {
			text, _ := r.cluster.read(o.file) // Without it, a finding only lacks its line.
			manifests.Texts[file] = string(text)
		}
	}
	loaded.Manifests = &manifests
}

// guessed names what the plain objects were made without.
func (r *release) guessed() []string {
	names := map[string]bool{}
	for _, o := range r.objects {
		for _, name := range o.unknown {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
