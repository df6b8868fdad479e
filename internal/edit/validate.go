package edit

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	scaleSubresource = "scale"
	replicasPath     = "/spec/replicas"
)

var (
	idPattern     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)
	objectPattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*/[^/\pC]+$`)
	// The API server takes up to 128 printable characters.
	managerPattern = regexp.MustCompile(`^[ -~]{0,128}$`)
	pointerPattern = regexp.MustCompile(`^(/([^~/]|~[01])*)+$`)
)

// identityPaths would make the result another object, or tie it to one stored version.
var identityPaths = []string{
	"/apiVersion", "/kind", "/metadata", "/metadata/name", "/metadata/namespace", "/metadata/uid", "/metadata/resourceVersion",
}

// Validate says what is wrong with an edit that a user wrote, as far as that shows without the object.
func (e Edit) Validate() error {
	if e.ID == "" {
		return errors.New(`"id" is missing: give the edit a short name, such as port-change`)
	}
	if !idPattern.MatchString(e.ID) {
		return fmt.Errorf("id %q must be up to 63 letters, digits, dots, dashes or underscores, and start with a letter or digit", e.ID)
	}
	if err := e.validateBody(); err != nil {
		return fmt.Errorf("edit %q: %w", e.ID, err)
	}
	return nil
}

func (e Edit) validateBody() error {
	switch {
	case !objectPattern.MatchString(e.Object):
		return fmt.Errorf("object %q must be Kind/name, such as Deployment/web", e.Object)
	case !managerPattern.MatchString(e.Manager):
		return errors.New("manager must be up to 128 printable ASCII characters")
	case e.Delete && (len(e.Patch) > 0 || e.Subresource != ""):
		return errors.New(`"delete" goes with neither "patch" nor "subresource": make them two edits`)
	case e.Delete:
		return nil
	case !slices.ContainsFunc(e.Patch, func(op Operation) bool { return op.Op != "test" }):
		return errors.New(`it changes nothing: give it a "patch", or "delete": true`)
	case e.Subresource != "" && e.Subresource != scaleSubresource:
		return fmt.Errorf(`subresource %q is not supported: use "scale" or leave it out`, e.Subresource)
	}
	for i, op := range e.Patch {
		if err := op.validate(); err != nil {
			return fmt.Errorf("patch step %d: %w", i+1, err)
		}
	}
	if _, ok := e.replicas(); e.Subresource == scaleSubresource && !ok {
		return fmt.Errorf(`with subresource "scale" the patch must be one step that sets %s to a whole number, 0 or more`, replicasPath)
	}
	return nil
}

// replicas returns the count that the edit sets, if that is all it does.
func (e Edit) replicas() (int32, bool) {
	if len(e.Patch) != 1 || e.Patch[0].Path != replicasPath || !e.Patch[0].writes() {
		return 0, false
	}
	var count *int32
	if err := json.Unmarshal(e.Patch[0].Value, &count); err != nil || count == nil {
		return 0, false
	}
	return *count, *count >= 0
}

func (o Operation) writes() bool { return o.Op == "add" || o.Op == "replace" }

func (o Operation) validate() error {
	takesValue := o.writes() || o.Op == "test"
	takesFrom := o.Op == "move" || o.Op == "copy"
	switch {
	case !takesValue && !takesFrom && o.Op != "remove":
		return fmt.Errorf("op %q is not one of add, remove, replace, move, copy and test", o.Op)
	case takesValue && len(o.Value) == 0:
		return fmt.Errorf(`%s needs a "value"`, o.Op)
	case takesValue && !json.Valid(o.Value):
		return errors.New(`"value" is not JSON`)
	case !takesValue && len(o.Value) > 0:
		return fmt.Errorf(`%s takes no "value"`, o.Op)
	case !takesFrom && o.From != "":
		return fmt.Errorf(`%s takes no "from"`, o.Op)
	case takesFrom && !pointerPattern.MatchString(o.From):
		return notAPointer("from", o.From)
	case !pointerPattern.MatchString(o.Path):
		return notAPointer("path", o.Path)
	case o.Op != "test" && slices.Contains(identityPaths, o.Path):
		return fmt.Errorf("%s identifies the object and cannot be edited", o.Path)
	case o.Path == "/status" || strings.HasPrefix(o.Path, "/status/"):
		return errors.New("status belongs to controllers, and no reconciler corrects it: edit another field")
	}
	return nil
}

func notAPointer(field, value string) error {
	return fmt.Errorf("%s %q must be a JSON pointer, such as /spec/replicas; inside a key, write / as ~1 and ~ as ~0", field, value)
}
