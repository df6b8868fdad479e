package gitops

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	kube "github.com/driftgate/driftgate/internal/object"
	helmvalues "github.com/driftgate/driftgate/internal/source/values"
)

const sourceGroup = "source.toolkit.fluxcd.io"

var (
	helmReleaseKind       = kube.HelmReleaseKind
	kustomizationKind     = kube.KustomizationKind
	resourceSetKind       = kube.ResourceSetKind
	applicationKind       = kube.ApplicationKind
	applicationSetKind    = kube.ApplicationSetKind
	crdKind               = kube.CRDKind
	artifactGeneratorKind = schema.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}
	fluxInstanceKind      = schema.GroupKind{Group: "fluxcd.controlplane.io", Kind: "FluxInstance"}
	appProjectKind        = schema.GroupKind{Group: "argoproj.io", Kind: "AppProject"}
)

// object is one Kubernetes manifest.
type object struct {
	kind      schema.GroupKind
	namespace string
	name      string
	json      []byte
	// file is relative to the root.
	file string
	// trail holds the other files and folders that lead to the object or patch it.
	trail []string
	// owner is the Flux Kustomization that applies it, if one does.
	owner *kustomization
	// appliedBy is the unit of any kind that applies it; nil at a starting point.
	appliedBy *applier
	// unknown names what went into it and could not be read.
	unknown []string
	// undefined says that every source of variables could be read, so what is unknown is set nowhere.
	undefined bool
	// secrets are the values of Secrets that were substituted into it.
	secrets []string
}

func newObject(file string, data []byte) (object, error) {
	var header struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        struct {
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
		} `json:"metadata"`
	}
	err := kjson.Unmarshal(data, &header)
	return object{
		kind: header.GroupVersionKind().GroupKind(), namespace: header.Metadata.Namespace, name: header.Metadata.Name,
		json: data, file: file,
	}, err
}

func (o object) String() string { return o.kind.Kind + "/" + o.name }

func (o object) effectiveNamespace() string { return cmp.Or(o.namespace, metav1.NamespaceDefault) }

func (o object) sameAs(other object) bool {
	return o.name == other.name && o.kind == other.kind && o.file == other.file && (o.namespace == other.namespace || o.namespace == "")
}

// places are the paths by which a user may ask for the object.
func (o object) places() []string { return append(slices.Clip(o.trail), o.file) }

// leadsToRelease reports whether the object is a release or may bring one.
func (o object) leadsToRelease() bool {
	// A mistyped kind in one of these groups was meant to be one.
	return kube.Deploys(o.kind) || o.kind == fluxInstanceKind || o.kind.Group == helmReleaseKind.Group || o.kind.Group == kustomizationKind.Group
}

func decode[T any](o object) (T, error) {
	var typed T
	err := kjson.Unmarshal(o.json, &typed)
	if err != nil {
		err = fmt.Errorf("a field has the wrong type: %s", redact(err))
	}
	return typed, err
}

// manifests is a parsed file. One document that does not parse spoils no other.
type manifests struct {
	objects []object
	broken  []brokenDocument
	// sound is the text without the broken documents.
	sound []byte
}

type brokenDocument struct {
	text []byte
	err  error
}

var documentStart = regexp.MustCompile(`(?m)^---(?:[ \t]|\r?$)`)

func parseManifests(file string, data []byte) manifests {
	var parsed manifests
	start, line := 0, 0
	for _, end := range append(documentStart.FindAllIndex(data, -1), []int{len(data)}) {
		text := data[start:end[0]]
		if objects, err := parseDocument(file, text); err == nil {
			parsed.objects = append(parsed.objects, objects...)
			parsed.sound = append(parsed.sound, text...)
		} else {
			// Parsed again behind blank lines, the error has the file's line numbers.
			if _, placed := parseDocument(file, append(bytes.Repeat([]byte("\n"), line), text...)); placed != nil {
				err = placed
			}
			parsed.broken = append(parsed.broken, brokenDocument{text, fmt.Errorf("%s: fix the YAML", redact(err))})
		}
		start, line = end[0], line+bytes.Count(text, []byte("\n"))
	}
	return parsed
}

func parseDocument(file string, text []byte) ([]object, error) {
	if err := helmvalues.CheckAliases(text); err != nil {
		return nil, err
	}
	// This parser, which is kustomize's, refuses repeated keys; the next reads scalars as Kubernetes does.
	var content any
	if err := yamlv3.Unmarshal(text, &content); err != nil {
		return nil, err
	}
	if fields, ok := content.(map[string]any); !ok || fields["kind"] == nil {
		return nil, nil
	}
	data, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	o, err := newObject(file, data)
	if err != nil || o.kind.Kind != "List" {
		return []object{o}, err
	}
	list, err := decode[struct {
		Items []json.RawMessage `json:"items"`
	}](o)
	objects := make([]object, len(list.Items))
	for i, item := range list.Items {
		var itemErr error
		objects[i], itemErr = newObject(file, item)
		err = errors.Join(err, itemErr)
	}
	return objects, err
}

var (
	quotedValue = regexp.MustCompile("(key |field )?\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|(?:map\\[|\\{).*")
	// errorHeading is a parser's own name, and not the end of a file's.
	errorHeading = regexp.MustCompile(`(^|\s)(?:yaml|json): (?:unmarshal errors:\s+)?`)
)

// redact keeps an error's cause, keys and position. Parsers and kustomize also quote their input, which may be secret.
func redact(err error) string {
	text, _, _ := strings.Cut(errorHeading.ReplaceAllString(err.Error(), "$1"), "\n")
	return strings.TrimSpace(quotedValue.ReplaceAllStringFunc(text, func(quoted string) string {
		if strings.HasPrefix(quoted, "key ") || strings.HasPrefix(quoted, "field ") {
			return quoted
		}
		return "…"
	}))
}
