package render

import (
	"cmp"
	"context"
	"slices"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/engine"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/object"
	"github.com/driftgate/driftgate/internal/sandbox"
)

// Output is what a chart renders to.
type Output struct {
	Manifests []object.Manifest
	// Hooks leave out Helm's tests, which no reconciler runs unasked, unless they are also hooks of Argo CD's.
	Hooks []object.Manifest
	// WithoutNamespace are those of Manifests that name no namespace, for an Application that names none either.
	WithoutNamespace []object.Manifest
	// LooksUp says that a template called lookup, so that a cluster could change the render.
	LooksUp bool
}

// All returns the manifests and the hooks.
func (o Output) All() []object.Manifest { return slices.Concat(o.Manifests, o.Hooks) }

// Offline renders as Helm 4's "helm template" does when told the cluster's versions: as an install, with
// an empty lookup. It leaves out crds/, and puts each object in its namespace.
func Offline(ctx context.Context, box *sandbox.Sandbox, in Input) (Output, error) {
	if in.Manifests != nil {
		return plainOutput(box, in)
	}
	kubeVersion, apiVersions, err := box.Capabilities()
	if err != nil {
		return Output{}, err
	}
	if in.Argo.KubeVersion != "" {
		kubeVersion = in.Argo.KubeVersion
	}
	if len(in.Argo.APIVersions) > 0 {
		apiVersions = in.Argo.APIVersions
	}
	config := action.NewConfiguration()
	config.CustomTemplateFuncs = in.TemplateFuncs()
	var output Output
	config.CustomTemplateFuncs["lookup"] = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		output.LooksUp = true
		if !in.Lookup {
			return map[string]any{}, nil
		}
		return engine.NewLookupFunction(box.LookupConfig())(apiVersion, kind, namespace, name)
	}
	install := action.NewInstall(config)
	install.DryRunStrategy, install.Replace, install.IsUpgrade = action.DryRunClient, true, in.Upgrade
	install.ReleaseName, install.Namespace = in.Name, cmp.Or(in.Argo.RenderNamespace, in.Namespace)
	install.APIVersions, install.SkipSchemaValidation = apiVersions, in.Argo.SkipSchemaValidation || in.Flux.Install.DisableSchemaValidation
	install.KubeVersion, err = common.ParseKubeVersion(kubeVersion)
	if err != nil {
		return Output{}, err
	}
	chart, err := in.Chart()
	if err != nil {
		return Output{}, err
	}
	values, err := in.Values()
	if err != nil {
		return Output{}, err
	}
	rendered, err := install.RunWithContext(ctx, chart, values)
	if err != nil {
		return Output{}, err
	}
	release := rendered.(*releasev1.Release)
	output.Manifests, err = Place(box, in.Namespace, release.Manifest, in.Release.Chart.Name)
	if err != nil {
		return Output{}, err
	}
	if in.Argo.NoNamespace {
		written, err := object.Parse(release.Manifest, in.Release.Chart.Name)
		if err != nil {
			return Output{}, err
		}
		for i, manifest := range written {
			if manifest.GetNamespace() == "" {
				output.WithoutNamespace = append(output.WithoutNamespace, output.Manifests[i])
			}
		}
	}
	for _, hook := range release.Hooks {
		onlyTest := !slices.ContainsFunc(hook.Events, func(event releasev1.HookEvent) bool { return event != releasev1.HookTest })
		if onlyTest && !hookForArgoCD(hook) {
			continue
		}
		manifests, err := Place(box, in.Namespace, hook.Manifest, hook.Path)
		if err != nil {
			return Output{}, err
		}
		output.Hooks = append(output.Hooks, manifests...)
	}
	return output, nil
}

func hookForArgoCD(hook *releasev1.Hook) bool {
	var head metav1.PartialObjectMetadata
	return yaml.Unmarshal([]byte(hook.Manifest), &head) == nil && head.Annotations[object.ArgoHook] != ""
}

// Place parses rendered text, puts each object in its namespace, and tells the sandbox of the Secrets in it.
func Place(box *sandbox.Sandbox, namespace, text, source string) ([]object.Manifest, error) {
	manifests, err := object.Parse(text, source)
	for _, manifest := range manifests {
		box.Place(manifest.Unstructured, namespace)
		box.Secrets.Learn(manifest.Unstructured)
	}
	return manifests, err
}
