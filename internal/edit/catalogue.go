package edit

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Subject is an installed object to find edits for.
type Subject struct {
	// Live is the object as the server holds it. Patches index into it.
	Live *unstructured.Unstructured
	// Desired is the object as the chart rendered it. Changes and removals aim only at what it states.
	Desired *unstructured.Unstructured
	// Schema is the whole schema of a custom resource's version, and nil if there is none.
	Schema *apiextensionsv1.JSONSchemaProps
	// Custom says that a CustomResourceDefinition serves the object.
	Custom bool
}

// Kind is one kind of edit in the catalogue.
type Kind struct {
	ID      string
	Summary string
}

// entry makes one kind of edit.
type entry struct {
	id, summary string
	// manager is empty for DefaultManager.
	manager string
	// plan returns nil when the edit does not fit the object.
	plan func(Subject) []Operation
}

var catalogue = slices.Concat(
	serviceEdits, workloadEdits, containerEdits(), metadataEdits, configEdits,
	rbacEdits, ingressEdits, scalingEdits, customEdits,
)

var deletion = Kind{"object-delete", "Delete the object (never a Namespace or a CustomResourceDefinition)"}

// undeletable kinds take other objects with them, so their deletion cannot be undone.
var undeletable = map[schema.GroupKind]bool{
	{Kind: "Namespace"}: true,
	{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}: true,
}

// Kinds lists every kind of edit in the catalogue, in the order that For uses.
func Kinds() []Kind {
	var kinds []Kind
	for _, e := range catalogue {
		kinds = append(kinds, Kind{e.id, e.summary})
	}
	return append(kinds, deletion)
}

// For returns the catalogue's edits that fit the subject, at most one of each kind.
func For(s Subject) []Edit {
	name := s.Live.GetKind() + "/" + s.Live.GetName()
	var edits []Edit
	for _, e := range catalogue {
		edit := Edit{ID: e.id, Object: name, Manager: e.manager, Patch: e.plan(s)}
		if e.manager == scaleManager {
			edit.Subresource = scaleSubresource
		}
		if edit.Patch != nil {
			edits = append(edits, edit)
		}
	}
	if !undeletable[s.kind()] {
		edits = append(edits, Edit{ID: deletion.ID, Object: name, Delete: true})
	}
	return edits
}

func (s Subject) kind() schema.GroupKind { return s.Live.GroupVersionKind().GroupKind() }

func (s Subject) root() node {
	root := node{live: s.Live.Object}
	if s.Desired != nil {
		root.desired = s.Desired.Object
	}
	return root
}

// on confines a plan, which starts at the top of the object, to some kinds.
func on(plan func(root node) []Operation, kinds ...schema.GroupKind) func(Subject) []Operation {
	return func(s Subject) []Operation {
		if !slices.Contains(kinds, s.kind()) {
			return nil
		}
		return plan(s.root())
	}
}

// onSpec is on for a plan that starts at the object's spec.
func onSpec(plan func(spec node) []Operation, kinds ...schema.GroupKind) func(Subject) []Operation {
	return on(func(root node) []Operation { return plan(root.at("spec")) }, kinds...)
}
