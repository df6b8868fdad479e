package edit

import (
	"encoding/base64"
	"maps"

	"github.com/driftgate/driftgate/internal/object"
)

var editedSecretValue = base64.StdEncoding.EncodeToString([]byte(object.EditedSecret))

var configEdits = []entry{
	{"configmap-change", "Change a value of a ConfigMap", "", on(onData(changeKey), object.ConfigMapKind)},
	{"configmap-key-add", "Add a key to a ConfigMap", "", on(onData(addKey), object.ConfigMapKind)},
	{"configmap-key-remove", "Remove a key from a ConfigMap", "", on(onData(removeKey), object.ConfigMapKind)},
	{"secret-change", "Change a value of a Secret", "", on(onData(changeSecretValue), object.SecretKind)},
	{"secret-key-add", "Add a key to a Secret", "", on(onData(addSecretKey), object.SecretKind)},
	{"secret-key-remove", "Remove a key from an Opaque Secret", "", on(removeSecretKey, object.SecretKind)},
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
