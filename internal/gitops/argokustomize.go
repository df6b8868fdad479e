package gitops

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"
)

// argoKustomize is an Application's options for kustomize, which Argo CD writes into the kustomization before it builds.
type argoKustomize struct {
	NamePrefix                string            `json:"namePrefix"`
	NameSuffix                string            `json:"nameSuffix"`
	Namespace                 string            `json:"namespace"`
	Images                    []string          `json:"images"`
	CommonLabels              map[string]string `json:"commonLabels"`
	LabelWithoutSelector      bool              `json:"labelWithoutSelector"`
	LabelIncludeTemplates     bool              `json:"labelIncludeTemplates"`
	CommonAnnotations         map[string]string `json:"commonAnnotations"`
	CommonAnnotationsEnvsubst bool              `json:"commonAnnotationsEnvsubst"`
	Replicas                  []struct {
		Name  string             `json:"name"`
		Count intstr.IntOrString `json:"count"`
	} `json:"replicas"`
	Patches                 []types.Patch `json:"patches"`
	Components              []string      `json:"components"`
	IgnoreMissingComponents bool          `json:"ignoreMissingComponents"`
}

// amend writes the options into the kustomization of the folder dir. expand fills in Argo CD's build environment.
func (o argoKustomize) amend(data []byte, v view, dir string, expand func(string) string) ([]byte, error) {
	var k types.Kustomization
	if err := k.Unmarshal(data); err != nil {
		return nil, err
	}
	for field, value := range map[*string]string{&k.NamePrefix: o.NamePrefix, &k.NameSuffix: o.NameSuffix, &k.Namespace: o.Namespace} {
		if value != "" {
			*field = value
		}
	}
	for _, text := range o.Images {
		image := parseImage(expand(text))
		k.Images = append(slices.DeleteFunc(k.Images, func(known types.Image) bool { return known.Name == image.Name }), image)
	}
	for _, replicas := range o.Replicas {
		count := intstr.Parse(replicas.Count.String())
		if count.Type != intstr.Int {
			return nil, fmt.Errorf("kustomize.replicas: the count of %s is no number", replicas.Name)
		}
		k.Replicas = slices.DeleteFunc(k.Replicas, func(known types.Replica) bool { return known.Name == replicas.Name })
		k.Replicas = append(k.Replicas, types.Replica{Name: replicas.Name, Count: int64(count.IntVal)})
	}
	if len(o.CommonLabels) > 0 {
		label := types.Label{Pairs: expanded(o.CommonLabels, expand), IncludeSelectors: !o.LabelWithoutSelector, IncludeTemplates: o.LabelIncludeTemplates}
		k.Labels = append(k.Labels, label)
	}
	annotations := maps.Clone(o.CommonAnnotations)
	if o.CommonAnnotationsEnvsubst {
		annotations = expanded(annotations, expand)
	}
	for key, value := range k.CommonAnnotations {
		_, overridden := annotations[key]
		if annotations != nil && !overridden {
			annotations[key] = value
		}
	}
	if annotations != nil {
		k.CommonAnnotations = annotations
	}
	k.Patches = append(k.Patches, o.Patches...)
	for _, component := range o.Components {
		if !slices.Contains(k.Components, component) && (!o.IgnoreMissingComponents || v.exists(path.Join(dir, component))) {
			k.Components = append(k.Components, component)
		}
	}
	return yaml.Marshal(k)
}

func expanded(texts map[string]string, expand func(string) string) map[string]string {
	result := map[string]string{}
	for key, text := range texts {
		result[key] = expand(text)
	}
	return result
}

// parseImage reads [name=]image[:tag][@digest], as "kustomize edit set image" does.
func parseImage(text string) types.Image {
	name, replacement, renames := strings.Cut(text, "=")
	if !renames {
		replacement = text
	}
	var image types.Image
	replacement, image.Digest, _ = strings.Cut(replacement, "@")
	colon := strings.LastIndex(replacement, ":")
	if colon > strings.LastIndex(replacement, "/") {
		replacement, image.NewTag = replacement[:colon], replacement[colon+1:]
	}
	image.Name = replacement
	if renames {
		image.Name, image.NewName = name, replacement
	}
	return image
}
