package gitops

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	validRelease = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web, labels: {a: b}}\n" +
		"spec: {interval: 1h30m, chart: {spec: {chart: web, version: '1.0', sourceRef: {kind: HelmRepository, name: a}}}, install: {crds: Skip}, values: {any: [1]}}\n"
	validKustomization = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: web}\n" +
		"spec: {interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: a}, dependsOn: [{name: db}], postBuild: {substitute: {a: b}}}\n"
	validSource      = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: web}\nspec: {interval: 1h, url: 'oci://a', verify: {}}\n"
	validApplication = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\n" +
		"spec: {project: a, destination: {}, sources: [{repoURL: a, helm: {valueFiles: [a]}}], syncPolicy: {automated: {prune: true}}}\n"
	validSet = setHeader + "  syncPolicy: {applicationsSync: sync}\n  generators: [{matrix: {generators: [{clusters: {}}, {git: {repoURL: a, revision: b}}]}}]\n" +
		"  template: {metadata: {name: '{{ .a }}'}, spec: {project: a, destination: {}}}\n"
	validAlert = "apiVersion: notification.toolkit.fluxcd.io/v1beta3\nkind: Alert\nmetadata: {name: web}\nspec: {any: thing}\n"
)

func TestValidation(t *testing.T) {
	for _, c := range [][4]string{
		{validRelease, "values", "valeus", "spec.valeus is not a known field: the nearest is values"},
		{validRelease, "interval", "Interval", "spec.Interval is not a known field: the nearest is interval; spec.interval is required: add it"},
		{validRelease, "labels", "lables", "metadata.lables is not a known field: the nearest is labels"},
		{validRelease, "{a: b}", "{a: 1}", "metadata.labels.a must be text: quote it"},
		{validRelease, "'1.0'", "1.0", "spec.chart.spec.version must be text: quote it"},
		{validRelease, "1h30m", "1d", "spec.interval must be a duration…"},
		{validRelease, "1h30m", "60", "spec.interval must be a duration…"},
		{validRelease, "Skip", "hunter2", "spec.install.crds must be one of Skip, Create, CreateReplace"},
		{validRelease, "kind: HelmRepository, ", "", "spec.chart.spec.sourceRef.kind is required: add it"},
		{validRelease, "install:", "releaseName: " + strings.Repeat("a", 54) + ", install:", "spec.releaseName must have at most 53 characters"},
		{validRelease, "name: web", "name: Web", "metadata.name must be lowercase…"},
		{validRelease, "name: web, ", "", "metadata.name is required: add it"},
		{validRelease, "/v2", "/v2beta1", "helm.toolkit.fluxcd.io/v2beta1 is not served for the kind HelmRelease: use helm.toolkit.fluxcd.io/v2"},
		{validRelease, "helm.", "source.", "source.toolkit.fluxcd.io/v2 is not served…"},
		{validRelease, "HelmRelease", "Helmrelease", "helm.toolkit.fluxcd.io has no kind Helmrelease: the nearest is HelmRelease…"},
		{validRelease, "{crds: Skip}", "null", ""},
		{validRelease, "spec: {interval: 1h30m", "sops: {}\nspec: {interval: 'ENC[AES256_GCM,data:a]'", ""},
		{validRelease, "spec: {interval", "sops: {}\nspec: {interval", "sops is not a known field…"},
		{validKustomization, "prune: true, ", "", "spec.prune is required: add it"},
		{validKustomization, "true", "'true'", "spec.prune must be true or false"},
		{validKustomization, "[{name: db}]", "[db]", "spec.dependsOn[0] must be a map"},
		{validKustomization, "{a: b}", "{a: true}", "spec.postBuild.substitute.a must be text: quote it"},
		{validSource, "oci://", "https://", "spec.url must match ^oci://.*$"},
		{validApplication, "valueFiles", "valuesFiles", "spec.sources[0].helm.valuesFiles is not a known field: the nearest is valueFiles"},
		{validApplication, "[a]", "a", "spec.sources[0].helm.valueFiles must be a list"},
		{validApplication, "project: a, ", "", "spec.project is required: add it"},
		{validApplication, "Application", "Applycation", "argoproj.io has no kind Applycation: the nearest is Application…"},
		{validSet, "clusters", "cluster", "spec.generators[0].matrix.generators[0].cluster is not a known field: the nearest is clusters"},
		{validSet, ": sync}", ": always}", "spec.syncPolicy.applicationsSync must be one of…"},
		{validAlert, "v1beta3", "v1beta1", "notification.toolkit.fluxcd.io/v1beta1 is not served…"},
	} {
		for text, want := range map[string]string{c[0]: "", strings.Replace(c[0], c[1], c[2], 1): c[3]} {
			cl := clusterOf(t, text, Options{})
			if got := errorText(cl.validate(cl.objects[0])); !isControllerObject(cl.objects[0]) || !fits(got, want) {
				t.Errorf("%s gives %q", text, got)
			}
		}
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return fmt.Sprint(err)
}

func TestValidationGoesByTheRepositorysOwnFlux(t *testing.T) {
	crd := func(version string) string {
		return "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: ocirepositories.source.toolkit.fluxcd.io}\n" +
			"spec: {names: {kind: OCIRepository}, versions: [{name: " + version + ", served: true, schema: {openAPIV3Schema: {properties: {" +
			"spec: {type: object, properties: {interval: {}, url: {}, verify: {}, novelty: {}}}}}}}]}"
	}
	instance := func(version string) string {
		return "---\napiVersion: fluxcd.controlplane.io/v1\nkind: FluxInstance\nmetadata: {name: flux}\nspec: {distribution: {version: " + version + "}}"
	}
	beta, newer := strings.Replace(validSource, "/v1", "/v1beta2", 1), strings.Replace(validSource, "verify", "novelty", 1)
	for text, want := range map[string]string{
		beta + crd("v1beta2"):        "",
		beta + crd("v1"):             "source.toolkit.fluxcd.io/v1beta2 is not served by the CRD in this repository: use v1",
		validSource + crd("v1beta2"): "source.toolkit.fluxcd.io/v1 is not served by the CRD in this repository: use v1beta2",
		beta + instance("2.6.x"):     "",
		beta + instance("2.8.x"):     "source.toolkit.fluxcd.io/v1beta2 is not served for…",
		strings.Replace(validAlert, "beta3", "beta2", 1) + instance("2.8.x"):                                                                "",
		beta + "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: helm-controller}, spec: {image: 'a/helm-controller:v1.4.5'}}": "",
		beta + instance("2.x"): "source.toolkit.fluxcd.io/v1beta2 is not served for…",
		newer + crd("v1"):      "",
		newer:                  "spec.novelty is not a known field…",
		strings.Replace(beta, "url", "uri", 1) + crd("v1beta2"): "spec.uri is not a known field: the nearest is url",
	} {
		c := clusterOf(t, text, Options{})
		if got := errorText(c.validate(c.objects[0])); !fits(got, want) {
			t.Errorf("%s gives %q", text, got)
		}
	}
}

func TestOtherProjectsAreNotValidated(t *testing.T) {
	for _, kind := range []string{
		"Rollout.argoproj.io", "Workflow.argoproj.io", "ArgoCD.argoproj.io", "Sensor.argoproj.io", "Application.app.k8s.io",
		"Kustomization.kustomize.config.k8s.io", "Terraform.infra.contrib.fluxcd.io", "ConfigMap",
	} {
		if isControllerObject(object{kind: schema.ParseGroupKind(kind)}) {
			t.Errorf("%s is taken for Flux's or Argo CD's", kind)
		}
	}
}
