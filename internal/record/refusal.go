package record

import "strings"

// Refusal is the kind of error that the API server or Helm gave.
type Refusal string

// The refusals that have advice of their own.
const (
	Unclassified Refusal = ""
	// NotOwned is an object that exists without Helm's marks for this release.
	NotOwned Refusal = "not-owned"
	// FieldConflict is a field that another manager owns, and InjectedCAConflict such a caBundle.
	FieldConflict      Refusal = "field-conflict"
	InjectedCAConflict Refusal = "injected-ca-conflict"
	RepeatedObject     Refusal = "repeated-object"
	// RepeatedKey is a list with one key twice, such as an env var's name.
	RepeatedKey  Refusal = "repeated-key"
	UnknownKind  Refusal = "unknown-kind"
	UnknownField Refusal = "unknown-field"
	// WrongKubeVersion is a chart whose kubeVersion excludes the cluster's.
	WrongKubeVersion Refusal = "wrong-kube-version"
	// AnnotationsTooLong is mostly client-side apply's copy of a large object.
	AnnotationsTooLong Refusal = "annotations-too-long"
	TooLarge           Refusal = "too-large"
)

// signs are upstream's words: Helm flattens the server's statuses into text. The first that matches holds.
var signs = []struct {
	words   string
	refusal Refusal
}{
	{"invalid ownership metadata", NotOwned},
	{`"simulated-ca-injector"`, InjectedCAConflict},
	{"conflict with \"", FieldConflict},
	{"conflicts with \"", FieldConflict},
	{"already registered id", RepeatedObject},
	{"duplicate entries for key", RepeatedKey},
	{"doesn't match $setElementOrder list", RepeatedKey},
	{"no matches for kind", UnknownKind},
	{"field not declared in schema", UnknownField},
	{"chart requires kubeVersion", WrongKubeVersion},
	{"metadata.annotations: Too long", AnnotationsTooLong},
	{"more than 1048576 bytes", TooLarge},
	{"at most 1048576 bytes", TooLarge},
	{"Request entity too large", TooLarge},
	{"request is too large", TooLarge},
	{"larger than max", TooLarge},
}

// RefusalOf classifies an error.
func RefusalOf(reason string) Refusal {
	for _, sign := range signs {
		if strings.Contains(reason, sign.words) {
			return sign.refusal
		}
	}
	return Unclassified
}
