package edit

import (
	"encoding/base64"
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	configMapKind = schema.GroupKind{Kind: "ConfigMap"}
	secretKind    = schema.GroupKind{Kind: "Secret"}
	// editedSecretValue is JSON, so that the server takes it in a registry Secret too.
	editedSecretValue = base64.StdEncoding.EncodeToString([]byte(`{"edited":true}`))
)

var configEdits = []entry{
	{"configmap-change", "Change a value of a ConfigMap", "", on(onData(changeKey), configMapKind)},
	{"configmap-key-add", "Add a key to a ConfigMap", "", on(onData(addKey), configMapKind)},
	{"configmap-key-remove", "Remove a key from a ConfigMap", "", on(onData(removeKey), configMapKind)},
	{"secret-change", "Change a value of a Secret", "", on(onData(changeSecretValue), secretKind)},
	{"secret-key-add", "Add a key to a Secret", "", on(onData(addSecretKey), secretKind)},
	{"secret-key-remove", "Remove a key from an Opaque Secret", "", on(removeSecretKey, secretKind)},
}

func onData(plan keyPlan) func(node) []Operation {
	return func(root node) []Operation {
		if root.at("immutable").isTrue() || root.at("type").text() == "kubernetes.io/service-account-token" {
			return nil
		}
		// The server folds stringData into data.
		stated := fields{}
		for _, field := range []string{"data", "stringData"} {
			entries, _ := root.at(field).desired.(fields)
			maps.Copy(stated, entries)
		}
		data := root.at("data")
		data.desired = stated
		return plan(data, stableFirst(data.statedKeys()))
	}
}

func changeSecretValue(data node, keys []string) []Operation {
	return firstOf(keys, func(key string) []Operation { return data.at(key).change(editedSecretValue) })
}

func addSecretKey(data node, _ []string) []Operation { return data.addKey(editedSecretValue) }

// removeSecretKey leaves typed Secrets alone, because the server demands their keys.
func removeSecretKey(root node) []Operation {
	if root.at("type").exists() && root.at("type").text() != "Opaque" {
		return nil
	}
	return onData(removeKey)(root)
}
