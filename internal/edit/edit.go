// Package edit is the catalogue of changes that people make by hand to live objects.
package edit

import "encoding/json"

// DefaultManager is the field manager of kubectl edit.
const DefaultManager = "kubectl-edit"

// Edit is one manual change to one object. Its JSON form is an entry of an --edits file.
type Edit struct {
	ID string `json:"id"`
	// Object is Kind/name.
	Object string `json:"object"`
	// Patch is applied to the live object, and exactly that result is stored.
	Patch []Operation `json:"patch,omitempty"`
	// Manager is empty for DefaultManager.
	Manager string `json:"manager,omitempty"`
	// Subresource is empty or "scale"; with "scale" the patch sets /spec/replicas.
	Subresource string `json:"subresource,omitempty"`
	Delete      bool   `json:"delete,omitempty"`
}

// Operation is one step of an RFC 6902 patch.
type Operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	From  string          `json:"from,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
}
