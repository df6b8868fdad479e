package gitops

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	ssautils "github.com/fluxcd/pkg/ssa/utils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/expand"
	helmvalues "github.com/driftgate/driftgate/internal/source/values"
)

const (
	reconcileAnnotation  = "fluxcd.controlplane.io/reconcile"
	copyAnnotation       = "fluxcd.controlplane.io/copyFrom"
	kubeConfigAnnotation = "fluxcd.controlplane.io/convertKubeConfigFrom"
	resourceSetLabels    = "resourceset.fluxcd.controlplane.io/"
)

type resourceSet struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		resourceStep
		Steps          []resourceStep      `json:"steps"`
		Inputs         []parameters        `json:"inputs"`
		InputsFrom     []providerReference `json:"inputsFrom"`
		CommonMetadata metav1.ObjectMeta   `json:"commonMetadata"`
		InputStrategy  struct {
			Name                  string `json:"name"`
			IncludeEmptyProviders bool   `json:"includeEmptyProviders"`
		} `json:"inputStrategy"`
	} `json:"spec"`
}

type resourceStep struct {
	Resources         []json.RawMessage `json:"resources"`
	ResourcesTemplate string            `json:"resourcesTemplate"`
}

func (s resourceStep) isEmpty() bool { return len(s.Resources) == 0 && s.ResourcesTemplate == "" }

// expandResourceSet gives the objects that the Flux Operator applies for a ResourceSet.
func (c *cluster) expandResourceSet(o object) ([]object, error) {
	objects, err := c.resourceSetObjects(o)
	if err != nil {
		return nil, o.orUnknown(err)
	}
	return objects, nil
}

func (c *cluster) resourceSetObjects(o object) ([]object, error) {
	set, err := decode[resourceSet](o)
	steps := set.Spec.Steps
	switch {
	case err != nil:
		return nil, err
	case strings.EqualFold(set.Metadata.Annotations[reconcileAnnotation], "disabled"):
		return nil, unsupportedf("its reconciliation is disabled, so the Flux Operator does nothing with it")
	case len(steps) == 0:
		steps = []resourceStep{set.Spec.resourceStep}
	case !set.Spec.isEmpty():
		return nil, errors.New("it has steps beside resources or resourcesTemplate: move those into a step")
	}
	inputs, providers, err := c.resourceSetInputs(o, set)
	if err != nil || len(inputs) == 0 && len(set.Spec.InputsFrom) > 0 {
		return nil, err
	}
	o = o.madeWith(providers)
	t := templater{index: c.index, dialect: expand.FluxOperator, set: o}
	var objects []object
	stepOf := map[string]int{}
	for i, step := range steps {
		if step.isEmpty() && len(set.Spec.Steps) > 0 {
			return nil, fmt.Errorf("spec.steps[%d] has neither resources nor resourcesTemplate", i)
		}
		built, err := step.build(t, inputs)
		if err != nil {
			return nil, err
		}
		for _, u := range built {
			if !c.copyData(o, u) {
				continue
			}
			own := labels.Set{resourceSetLabels + "name": o.name, resourceSetLabels + "namespace": o.effectiveNamespace()}
			ssautils.SetCommonMetadata([]*unstructured.Unstructured{u}, labels.Merge(own, set.Spec.CommonMetadata.Labels), set.Spec.CommonMetadata.Annotations)
			made, err := o.made(u.Object)
			first, isRepeated := stepOf[made.key()]
			switch {
			case err != nil:
				return nil, err
			case !isRepeated:
				stepOf[made.key()], objects = i, append(objects, made)
			case first != i:
				return nil, fmt.Errorf("%s is in two of its steps: remove one", made)
			}
		}
	}
	return objects, nil
}

// build gives each resource with each input, and then the template with each. It leaves out what is disabled.
func (s resourceStep) build(t templater, inputs []parameters) ([]*unstructured.Unstructured, error) {
	var texts []string
	for _, resource := range s.Resources {
		text, _ := yaml.JSONToYAML(resource) // It came from YAML.
		texts = append(texts, string(text))
	}
	texts = append(texts, s.ResourcesTemplate)
	hasInputs := len(inputs) > 0
	if !hasInputs {
		inputs = []parameters{nil}
	}
	fillings, err := t.fill(texts, inputs)
	if err != nil {
		return nil, err
	}
	var built []*unstructured.Unstructured
	for i, template := range texts {
		where, isResource := "resourcesTemplate", i < len(s.Resources)
		if isResource {
			where = fmt.Sprintf("resources[%d]", i)
		}
		for _, f := range fillings {
			text, err := t.text(f, where, template)
			if err != nil {
				return nil, err
			}
			objects, err := readObjects(text, isResource)
			if err != nil {
				return nil, fmt.Errorf("%s gives no valid manifest: %s", where, redact(err))
			}
			for _, u := range objects {
				// The operator does not look at the annotation of a resource that it builds without inputs.
				if u.GetAnnotations()[reconcileAnnotation] != "disabled" || isResource && !hasInputs {
					built = append(built, u)
				}
			}
		}
	}
	return built, nil
}

func readObjects(text string, isOne bool) ([]*unstructured.Unstructured, error) {
	if err := helmvalues.CheckAliases([]byte(text)); err != nil {
		return nil, err
	}
	if !isOne {
		return ssautils.ReadObjects(strings.NewReader(text))
	}
	u, err := ssautils.ReadObject(strings.NewReader(text))
	return []*unstructured.Unstructured{u}, err
}

// copyData fills a ConfigMap or Secret that the operator copies from another.
// It is false where the data is only in the cluster, since the object would be taken for an empty one.
func (c *cluster) copyData(set object, u *unstructured.Unstructured) bool {
	annotations := u.GetAnnotations()
	isData := u.GetAPIVersion() == "v1" && (u.GetKind() == "ConfigMap" || u.GetKind() == secretKind)
	if !isData || annotations[copyAnnotation] == "" && annotations[kubeConfigAnnotation] == "" {
		return true
	}
	namespace, name, _ := strings.Cut(annotations[copyAnnotation], "/")
	source, found := c.find(set, u.GroupVersionKind().GroupKind(), namespace, name)
	content, err := decode[map[string]any](source)
	if !found || err != nil {
		return false
	}
	for _, field := range []string{"data", "binaryData", "stringData", "type"} {
		if content[field] != nil {
			u.Object[field] = content[field]
		}
	}
	return true
}
