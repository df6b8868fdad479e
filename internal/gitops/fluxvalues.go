package gitops

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	helmvalues "github.com/driftgate/driftgate/internal/source/values"
)

const secretKind = "Secret"

// resolveValues merges valuesFrom and values with Flux's own code, leaving out and naming what cannot be read.
func (c *cluster) resolveValues(r *release, hr *helmv2.HelmRelease) error {
	var readable []helmv2.ValuesReference
	store := dataStore{data: map[string]map[string]string{}}
	for _, ref := range hr.Spec.ValuesFrom {
		name := ref.Kind + "/" + ref.Name
		if ref.Kind != secretKind && ref.Kind != "ConfigMap" {
			return fmt.Errorf("valuesFrom names %s: use a ConfigMap or a Secret", name)
		}
		if !ref.Optional {
			c.referToValues(&r.origin, r.object, ref.Kind, ref.Name)
		}
		o, found := c.find(r.object, schema.GroupKind{Kind: ref.Kind}, "", ref.Name)
		if !found {
			r.Unknown = append(r.Unknown, name+" (not in this repository)")
			continue
		}
		r.inputs = append(r.inputs, o)
		data, err := dataOf(o)
		if err != nil {
			return fmt.Errorf("%s in %s: %w", o, o.file, err)
		}
		switch value, hasKey := data[ref.GetValuesKey()]; {
		case isEncrypted(value):
			r.Unknown, r.Sealed = append(r.Unknown, name+" (encrypted with SOPS)"), append(r.Sealed, value)
			sealed := o.resource()
			sealed.Intrinsic = true
			r.resources = append(r.resources, sealed)
		case hasKey:
			store.data[name], readable = data, append(readable, ref)
			r.Unknown, r.secrets = append(r.Unknown, o.unknown...), slices.Concat(r.secrets, o.secrets)
			if ref.Kind == secretKind {
				r.secrets = append(r.secrets, secretsIn(value, ref)...)
			}
		case !ref.Optional:
			return fmt.Errorf("%s in %s has no key %q: add it, or fix valuesKey", o, o.file, ref.GetValuesKey())
		}
	}
	inline := values{}
	if hr.Spec.Values != nil {
		var err error
		inline, err = helmvalues.Parse("spec.values", hr.Spec.Values.Raw)
		if err != nil {
			return err
		}
	}
	merged, err := chartutil.ChartValuesFromReferences(context.Background(), logr.Discard(), store, hr.Namespace, inline, readable...)
	if failed := (*chartutil.ErrValuesReference)(nil); errors.As(err, &failed) {
		// The cause would quote the value.
		return fmt.Errorf("key %q of %s/%s: %w: it must be a YAML map or, with targetPath, a value as for --set", failed.Key, failed.Kind, failed.Name.Name, failed.Reason)
	}
	r.addValues("spec.values", r.file, merged)
	return err
}

// secretsIn returns the texts that a Secret's key gives to the values.
func secretsIn(value string, ref helmv2.ValuesReference) []string {
	// Flux's own code reports what does not parse.
	parsed := values{}
	if ref.TargetPath != "" {
		_ = chartutil.ReplacePathValue(parsed, ref.TargetPath, value)
	} else {
		parsed, _ = helmvalues.Parse(ref.Name, []byte(value))
	}
	return textsIn(parsed)
}

func textsIn(value any) (texts []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case float64:
		return []string{fmt.Sprint(value), strconv.FormatFloat(value, 'f', -1, 64)}
	case int64, json.Number:
		return []string{fmt.Sprint(value)}
	case []any:
		for _, item := range value {
			texts = append(texts, textsIn(item)...)
		}
	case map[string]any:
		return textsIn(slices.Collect(maps.Values(value)))
	}
	return texts
}

// dataOf is a ConfigMap's or Secret's data as text. What SOPS has encrypted stays as it is.
func dataOf(o object) (map[string]string, error) {
	typed, err := decode[struct {
		Data       map[string]string `json:"data"`
		StringData map[string]string `json:"stringData"`
	}](o)
	if err != nil {
		return nil, err
	}
	data := map[string]string{}
	for key, value := range typed.Data {
		if o.kind.Kind == secretKind && !isEncrypted(value) {
			decoded, err := base64.StdEncoding.DecodeString(value)
			if err != nil {
				return nil, errors.New("its data is not all base64: encode it, or use stringData")
			}
			value = string(decoded)
		}
		data[key] = value
	}
	maps.Copy(data, typed.StringData)
	return data, nil
}

// dataStore is as much of a cluster as Flux's code for values asks for.
type dataStore struct {
	client.Client
	data map[string]map[string]string
}

// Get fills in a ConfigMap or a Secret.
func (s dataStore) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	switch into := into.(type) {
	case *corev1.ConfigMap:
		into.Data = s.data["ConfigMap/"+key.Name]
	case *corev1.Secret:
		into.Data = map[string][]byte{}
		for name, value := range s.data[secretKind+"/"+key.Name] {
			into.Data[name] = []byte(value)
		}
	}
	return nil
}
