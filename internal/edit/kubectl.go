package edit

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftgate/driftgate/internal/object"
)

// The field managers of the kubectl commands other than edit. Scale sends none, so the server uses its User-Agent.
const (
	scaleManager    = "kubectl"
	setManager      = "kubectl-set"
	labelManager    = "kubectl-label"
	annotateManager = "kubectl-annotate"
)

var containerField = regexp.MustCompile(`^(.*/containers/\d+)/(image|env|env/-|env/\d+/value)$`)

// Kubectl returns the shell command that makes the edit on live, under the edit's field manager.
// What an edit writes into a Secret's data is replaced by a placeholder, and mask sees every other value.
func (e Edit) Kubectl(live *unstructured.Unstructured, mask func(string) string) string {
	verb, flags := e.command(live)
	for i, flag := range flags {
		if !strings.HasPrefix(flag, "-") {
			flags[i] = mask(flag)
		}
	}
	resource := strings.ToLower(live.GroupVersionKind().GroupKind().String()) + "/" + live.GetName()
	words := slices.Concat([]string{"kubectl"}, strings.Fields(verb), []string{resource})
	if namespace := live.GetNamespace(); namespace != "" {
		words = append(words, "-n", namespace)
	}
	return shellescape.QuoteCommand(append(words, flags...))
}

func (e Edit) command(live *unstructured.Unstructured) (verb string, flags []string) {
	if e.Delete {
		return "delete", nil
	}
	manager := "--field-manager=" + e.FieldManager()
	if count, ok := e.replicas(); ok && e.Subresource == scaleSubresource {
		if e.Manager == scaleManager {
			return "scale", []string{fmt.Sprintf("--replicas=%d", count)}
		}
		return "patch", []string{"--subresource=scale", "--type=merge", manager, "-p", fmt.Sprintf(`{"spec":{"replicas":%d}}`, count)}
	}
	if len(e.Patch) == 1 {
		switch e.Manager {
		case setManager:
			verb, flags = setCommand(e.Patch[0], live)
		case labelManager:
			verb, flags = "label", metadataFlags(e.Patch[0], "/metadata/labels/")
		case annotateManager:
			verb, flags = "annotate", metadataFlags(e.Patch[0], "/metadata/annotations/")
		}
	}
	if flags != nil {
		return verb, flags
	}
	patch := e.Patch
	if live.GroupVersionKind().GroupKind() == object.SecretKind {
		patch = withoutSecretValues(patch)
	}
	return "patch", []string{"--type=json", manager, "-p", string(encode(patch))}
}

// setCommand returns no flags for a step that kubectl set cannot make.
func setCommand(op Operation, live *unstructured.Unstructured) (verb string, flags []string) {
	match := containerField.FindStringSubmatch(op.Path)
	if match == nil || !op.writes() || !slices.Contains(settableKinds, live.GroupVersionKind().GroupKind()) {
		return "", nil
	}
	root := node{live: live.Object}
	container := root.resolve(match[1])
	name := container.at("name").text()
	var value string
	if match[2] == "image" {
		if json.Unmarshal(op.Value, &value) != nil {
			return "", nil
		}
		return "set image", []string{name + "=" + value}
	}
	var added []map[string]string
	switch {
	case match[2] == "env/-" && json.Unmarshal(slices.Concat([]byte("["), op.Value, []byte("]")), &added) == nil:
	case match[2] == "env" && !container.at("env").exists() && json.Unmarshal(op.Value, &added) == nil:
	case strings.HasSuffix(op.Path, "/value") && json.Unmarshal(op.Value, &value) == nil:
		variable := root.resolve(strings.TrimSuffix(op.Path, "/value"))
		return "set env", []string{"-c", name, variable.at("name").text() + "=" + value}
	}
	if len(added) != 1 || len(added[0]) != 2 || container.at("env").holds("name", added[0]["name"]) {
		return "", nil
	}
	return "set env", []string{"-c", name, added[0]["name"] + "=" + added[0]["value"]}
}

// metadataFlags returns nil for a step that is not about one key under prefix.
func metadataFlags(op Operation, prefix string) []string {
	key, found := strings.CutPrefix(op.Path, prefix)
	var value string
	switch {
	case found && op.Op == "remove":
		return []string{unescapeKey.Replace(key) + "-"}
	case found && op.writes() && json.Unmarshal(op.Value, &value) == nil:
		return []string{"--overwrite", unescapeKey.Replace(key) + "=" + value}
	}
	return nil
}

func withoutSecretValues(patch []Operation) []Operation {
	var safe []Operation
	for _, op := range patch {
		if op.Op == "test" {
			continue
		}
		field, _, _ := strings.Cut(strings.TrimPrefix(op.Path, "/"), "/")
		if op.writes() && (field == "data" || field == "stringData") {
			op.Value = standInFor(op.Value)
		}
		safe = append(safe, op)
	}
	return safe
}

func standInFor(value json.RawMessage) json.RawMessage {
	var entries map[string]json.RawMessage
	if json.Unmarshal(value, &entries) != nil {
		return encode(editedSecretValue)
	}
	for key := range entries {
		entries[key] = encode(editedSecretValue)
	}
	return encode(entries)
}
