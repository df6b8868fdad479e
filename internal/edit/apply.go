package edit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// maxCopiedBytes is the API server's own limit on what the copy steps of one patch may add.
const maxCopiedBytes = 3 << 20

var errNotAnObject = errors.New("the result is not a Kubernetes object")

// FieldManager returns the field manager that the edit is stored under.
func (e Edit) FieldManager() string { return cmp.Or(e.Manager, DefaultManager) }

// Apply returns the object as the edit leaves it. It does not change live.
// A deletion leaves no object, so it is an error here.
func (e Edit) Apply(live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if e.Delete {
		return nil, fmt.Errorf("edit %q deletes %s and has no patch to apply", e.ID, e.Object)
	}
	edited, err := patched(live, e.Patch)
	if err != nil {
		return nil, fmt.Errorf("edit %q does not fit %s: %w", e.ID, e.Object, err)
	}
	return edited, nil
}

func patched(live *unstructured.Unstructured, operations []Operation) (*unstructured.Unstructured, error) {
	steps, err := json.Marshal(operations)
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.DecodePatch(steps)
	if err != nil {
		return nil, err
	}
	document, err := live.MarshalJSON()
	if err != nil {
		return nil, err
	}
	document, err = patch.ApplyWithOptions(document, &jsonpatch.ApplyOptions{AccumulatedCopySizeLimit: maxCopiedBytes})
	if err != nil {
		return nil, err
	}
	edited := &unstructured.Unstructured{}
	if edited.UnmarshalJSON(document) != nil {
		// The decoder's own message quotes the object, which may be a Secret.
		return nil, errNotAnObject
	}
	return edited, nil
}
