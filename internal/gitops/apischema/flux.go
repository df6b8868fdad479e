package apischema

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
)

var (
	chartSource       = oneOf("HelmRepository", "GitRepository", "Bucket")
	reconcileStrategy = oneOf("ChartVersion", "Revision")
	dataKind          = oneOf("Secret", "ConfigMap")
	verifier          = oneOf("cosign", "notation")
	cloud             = oneOf("generic", "aws", "azure", "gcp")
	// fetchTimeout takes no hours.
	fetchTimeout = matching(`^([0-9]+(\.[0-9]+)?(ms|s|m))+$`)
)

var helmRelease = fluxKind[helmv2.HelmReleaseSpec](fields{
	"chart.spec.chart": named(2048), "releaseName": named(53),
	"targetNamespace storageNamespace chart.spec.sourceRef.namespace chartRef.namespace":           named(63),
	"serviceAccountName chart.spec.sourceRef.name chartRef.name valuesFrom.name test.filters.name": named(253),

	"chart.spec.sourceRef.kind!":                       chartSource,
	"chart.spec.reconcileStrategy":                     reconcileStrategy,
	"chart.spec.verify.provider?":                      verifier,
	"chartRef.kind":                                    oneOf("OCIRepository", "HelmChart", "ExternalArtifact"),
	"valuesFrom.kind":                                  dataKind,
	"valuesFrom.valuesKey":                             {Type: "string", Pattern: `^[\-._a-zA-Z0-9]+$`, MaxLength: new(int64(253))},
	"valuesFrom.targetPath":                            {Type: "string", Pattern: `^([a-zA-Z0-9_\-.\\\/]|\[[0-9]{1,5}\])+$`, MaxLength: new(int64(250))},
	"driftDetection.mode":                              oneOf("enabled", "warn", "disabled"),
	"postRenderStrategy":                               oneOf("nohooks", "combined", "separate"),
	"waitStrategy.name":                                oneOf("poller", "legacy"),
	"install.crds upgrade.crds":                        oneOf("Skip", "Create", "CreateReplace"),
	"install.strategy.name upgrade.strategy.name":      oneOf("RemediateOnFailure", "RetryOnFailure"),
	"upgrade.serverSideApply rollback.serverSideApply": oneOf("enabled", "disabled", "auto"),
	"upgrade.chartNameChangeStrategy":                  oneOf("InPlaceUpdate", "Reinstall"),
	"upgrade.remediation.strategy":                     oneOf("rollback", "uninstall"),
	"uninstall.deletionPropagation":                    oneOf("background", "foreground", "orphan"),
})

var kustomization = fluxKind[kustomizev1.KustomizationSpec](fields{
	"namePrefix nameSuffix": named(200), "targetNamespace": named(63), "postBuild.substituteFrom.name": named(253),

	"sourceRef.kind":                oneOf("OCIRepository", "GitRepository", "Bucket", "ExternalArtifact"),
	"deletionPolicy":                oneOf("MirrorPrune", "Delete", "WaitForTermination", "Orphan"),
	"decryption.provider":           oneOf("sops"),
	"buildMetadata":                 listOf(oneOf("originAnnotations", "transformerAnnotations")),
	"postBuild.substituteFrom.kind": dataKind,
	"postBuild.substituteStrategy":  oneOf("WithVariables", "Always"),
})

var (
	bucket = fluxKind[sourcev1.BucketSpec](fields{
		"provider": cloud, "timeout": fetchTimeout, "sts.provider": oneOf("aws", "ldap"), "sts.endpoint": matching(`^(http|https)://.*$`),
	})
	externalArtifact = fluxKind[sourcev1.ExternalArtifactSpec](nil)
	gitRepository    = fluxKind[sourcev1.GitRepositorySpec](fields{
		"url": matching(`^(http|https|ssh)://.*$`), "timeout": fetchTimeout,
		"provider": oneOf("generic", "aws", "azure", "github"), "verify.mode": oneOf("head", "HEAD", "Tag", "TagAndHEAD"),
	})
	helmChart = fluxKind[sourcev1.HelmChartSpec](fields{
		"sourceRef.kind": chartSource, "reconcileStrategy": reconcileStrategy, "verify.provider?": verifier,
	})
	helmRepository = fluxKind[sourcev1.HelmRepositorySpec](fields{
		"url": matching(`^(http|https|oci)://.*$`), "timeout": fetchTimeout, "provider": cloud, "type": oneOf("default", "oci"),
	})
	ociRepository = fluxKind[sourcev1.OCIRepositorySpec](fields{
		"url": matching(`^oci://.*$`), "timeout": fetchTimeout, "provider": cloud,
		"verify.provider?": verifier, "layerSelector.operation": oneOf("extract", "copy"),
	})
)

var resourceSet = sync.OnceValue(func() Schema {
	stepName := upTo(63)
	stepName.Pattern = `^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	templates := fields{"resources": listOf(anyObject), "resourcesTemplate": text}
	return object(fields{"spec": object(templates, fields{
		"serviceAccountName": text, "wait": boolean,
		"commonMetadata": object(fields{"labels annotations": textMap}),
		"dependsOn":      listOf(object(fields{"apiVersion! kind! name! namespace readyExpr": text, "ready": boolean})),
		"inputStrategy":  object(fields{"name!": oneOf("Flatten", "Permute"), "includeEmptyProviders": boolean}),
		"inputs":         listOf(mapOf(anything)),
		"inputsFrom": listOf(object(fields{
			"apiVersion": oneOf(operatorGroup + "/v1"), "kind": oneOf("ResourceSetInputProvider"), "name": text, "selector": labelSelector,
		})),
		"steps": listOf(object(templates, fields{"name!": stepName, "timeout": duration})),
	})})
})

func matching(pattern string) Schema { return Schema{Type: "string", Pattern: pattern} }

// named is text that may not be empty.
func named(length int64) Schema {
	s := upTo(length)
	s.MinLength = new(int64(1))
	return s
}

// fluxKind takes the fields from Flux's own type. What that says only in comments is in markers, by path:
// a path that ends in ! is required after all, and one that ends in ? is not.
func fluxKind[Spec any](markers fields) func() Schema {
	return sync.OnceValue(func() Schema {
		spec := schemaOf(reflect.TypeFor[Spec]())
		for paths, marked := range markers {
			for path := range strings.FieldsSeq(paths) {
				mark(&spec, path, marked)
			}
		}
		return object(fields{"spec": spec})
	})
}

func mark(s *Schema, path string, marked Schema) {
	if s.Items != nil {
		s = s.Items.Schema
	}
	name, rest, isAbove := strings.Cut(path, ".")
	if isAbove {
		field := s.Properties[name]
		mark(&field, rest, marked)
		s.Properties[name] = field
		return
	}
	name = strings.TrimRight(name, "!?")
	s.Properties[name] = marked
	switch path[len(name):] {
	case "!":
		s.Required = append(s.Required, name)
	case "?":
		s.Required = slices.DeleteFunc(s.Required, func(required string) bool { return required == name })
	}
}
