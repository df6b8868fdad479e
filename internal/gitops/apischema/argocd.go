package apischema

import "sync"

// Argo CD's own types come only with a module that does not build beside this Kubernetes version.

var application = sync.OnceValue(func() Schema {
	force := object(fields{"force": boolean})
	return object(fields{"spec!": applicationSpec(), "operation": object(fields{
		"info": namedValues(), "retry": retry(),
		"initiatedBy": object(fields{"automated": boolean, "username": text}),
		"sync": object(fields{
			"revision": text, "dryRun prune": boolean, "autoHealAttemptsCount": integer, "manifests revisions syncOptions": texts,
			"source": source(), "sources": listOf(source()),
			"resources":    listOf(textFields("group kind! name! namespace")),
			"syncStrategy": object(fields{"apply hook": force}),
		}),
	})})
})

var applicationSpec = sync.OnceValue(func() Schema {
	return object(fields{
		"project!": text, "revisionHistoryLimit": integer, "info": namedValues(),
		"destination!": textFields("name namespace server"),
		"source":       source(), "sources": listOf(source()),
		"sourceHydrator": object(fields{
			"drySource!":  object(tools(), fields{"repoURL! path! targetRevision!": text}),
			"syncSource!": object(fields{"repoURL targetBranch!": text, "path!": matching(`^.{2,}|[^./]$`)}),
			"hydrateTo":   textFields("targetBranch!"),
		}),
		"ignoreDifferences": listOf(object(fields{
			"group kind! name namespace": text, "jqPathExpressions jsonPointers managedFieldsManagers": texts,
		})),
		"syncPolicy": object(fields{
			"syncOptions": texts, "retry": retry(),
			"automated":                object(fields{"allowEmpty enabled prune selfHeal": boolean}),
			"managedNamespaceMetadata": object(fields{"labels annotations": textMap}),
		}),
	})
})

func namedValues() Schema { return listOf(textFields("name! value!")) }

func retry() Schema {
	return object(fields{"limit": integer, "refresh": boolean, "backoff": object(fields{"duration maxDuration": text, "factor": integer})})
}

func source() Schema {
	return object(tools(), fields{"repoURL! chart name path ref tagPrefix targetRevision": text})
}

func tools() fields {
	return fields{
		"helm": object(fields{
			"kubeVersion namespace releaseName values version":                                text,
			"ignoreMissingValueFiles passCredentials skipCrds skipSchemaValidation skipTests": boolean,

			"apiVersions valueFiles": texts,
			"valuesObject":           anyObject,
			"fileParameters":         listOf(textFields("name path")),
			"parameters":             listOf(object(fields{"name value": text, "forceString": boolean})),
		}),
		"kustomize": object(fields{
			"kubeVersion namePrefix nameSuffix namespace version":                text,
			"commonAnnotationsEnvsubst forceCommonAnnotations forceCommonLabels": boolean,
			"ignoreMissingComponents labelIncludeTemplates labelWithoutSelector": boolean,

			"apiVersions components images":  texts,
			"commonAnnotations commonLabels": textMap,
			"replicas":                       listOf(object(fields{"name!": text, "count!": intOrText})),
			"patches": listOf(object(fields{
				"patch path": text, "options": mapOf(boolean),
				"target": textFields("group version kind name namespace annotationSelector labelSelector"),
			})),
		}),
		"directory": object(fields{
			"exclude include": text, "recurse": boolean,
			"jsonnet": object(fields{"libs": texts, "extVars tlas": listOf(object(fields{"name! value!": text, "code": boolean}))}),
		}),
		"plugin": object(fields{
			"name": text, "env": namedValues(),
			"parameters": listOf(object(fields{"name string": text, "array": texts, "map": textMap})),
		}),
	}
}

var appProject = sync.OnceValue(func() Schema {
	return object(fields{"spec!": object(fields{
		"clusterResourceBlacklist clusterResourceWhitelist":     listOf(textFields("group! kind! name")),
		"namespaceResourceBlacklist namespaceResourceWhitelist": listOf(textFields("group! kind!")),

		"description":                     upTo(255),
		"permitOnlyProjectScopedClusters": boolean,
		"sourceNamespaces sourceRepos":    texts,
		"destinations":                    listOf(textFields("name namespace server")),
		"destinationServiceAccounts":      listOf(textFields("defaultServiceAccount! namespace server!")),
		"signatureKeys":                   listOf(textFields("keyID!")),
		"orphanedResources":               object(fields{"warn": boolean, "ignore": listOf(textFields("group kind name"))}),
		"roles": listOf(object(fields{
			"name! description": text, "groups policies": texts, "jwtTokens": listOf(object(fields{"id": text, "exp iat!": integer})),
		})),
		"sourceIntegrity": object(fields{"git!": object(fields{"policies!": listOf(object(fields{
			"gpg!": object(fields{"keys!": texts, "mode!": text}), "repos!": listOf(textFields("url!")),
		}))})}),
		"syncWindows": listOf(object(fields{
			"description duration kind schedule timeZone": text, "andOperator manualSync syncOverrun": boolean, "applications clusters namespaces": texts,
		})),
	})})
})
