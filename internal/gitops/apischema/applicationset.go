package apischema

import "sync"

var applicationSet = sync.OnceValue(func() Schema {
	template := object(fields{
		"metadata!": object(fields{"name namespace": text, "labels annotations": textMap, "finalizers": texts}),
		"spec!":     applicationSpec(),
	})
	simple := simpleGenerators(template)
	// The CRD does not describe a third level.
	nested := fields{"generators!": listOf(object(simple, fields{"matrix merge": anything})), "template": template}
	return object(fields{"spec!": object(fields{
		"applyNestedSelectors goTemplate": boolean, "goTemplateOptions": texts, "template!": template, "templatePatch": text,
		"generators!":                  listOf(object(simple, fields{"matrix": object(nested), "merge": object(nested, fields{"mergeKeys!": texts})})),
		"ignoreApplicationDifferences": listOf(object(fields{"name": text, "jqPathExpressions jsonPointers": texts})),
		"preservedFields":              object(fields{"labels annotations": texts}),
		"syncPolicy": object(fields{
			"applicationsSync": oneOf("create-only", "create-update", "create-delete", "sync"), "preserveResourcesOnDeletion": boolean,
		}),
		"strategy": object(fields{"type deletionOrder": text, "rollingSync": object(fields{"steps": listOf(object(fields{
			"maxUpdate": intOrText, "matchExpressions": listOf(object(fields{"key operator": text, "values": texts})),
		}))})}),
	})})
})

func simpleGenerators(template Schema) fields {
	polling := fields{"template": template, "values": textMap, "requeueAfterSeconds": integer}
	secretKey := textFields("secretName! key!")
	token := fields{"tokenRef": secretKey}
	tls := fields{"caRef": textFields("configMapName! key!"), "insecure": boolean}
	bitbucketLogin := fields{
		"basicAuth": object(fields{"username!": text, "passwordRef!": secretKey}), "bearerToken": object(fields{"tokenRef!": secretKey}),
	}
	labelled, branches := fields{"labels": texts}, fields{"allBranches": boolean}
	return fields{
		"selector": labelSelector,
		"list":     object(fields{"template": template, "elements": listOf(anything), "elementsYaml": text}),
		"clusters": object(fields{"template": template, "values": textMap, "selector": labelSelector, "flatList": boolean}),
		"git": object(polling, fields{
			"repoURL! revision! pathParamPrefix": text, "directories files": listOf(object(fields{"path!": text, "exclude": boolean})),
		}),
		"clusterDecisionResource": object(polling, fields{"configMapRef! name": text, "labelSelector": labelSelector}),
		"plugin":                  object(polling, fields{"configMapRef!": textFields("name!"), "input": object(fields{"parameters": mapOf(anything)})}),
		"pullRequest": object(polling, fields{
			"continueOnRepoNotFoundError": boolean,

			"filters":         listOf(textFields("branchMatch targetBranchMatch titleMatch")),
			"azuredevops":     object(token, labelled, fields{"api organization! project! repo!": text}),
			"bitbucket":       object(bitbucketLogin, fields{"api owner! repo!": text}),
			"bitbucketServer": object(bitbucketLogin, tls, fields{"api! project! repo!": text}),
			"gitea":           object(token, labelled, fields{"api! owner! repo!": text, "insecure": boolean}),
			"github":          object(token, labelled, fields{"api appSecretName owner! repo!": text}),
			"gitlab":          object(token, labelled, tls, fields{"api project! pullRequestState": text}),
		}),
		"scmProvider": object(polling, fields{
			"cloneProtocol":   text,
			"filters":         listOf(object(fields{"branchMatch labelMatch repositoryMatch": text, "pathsDoNotExist pathsExist": texts})),
			"awsCodeCommit":   object(branches, fields{"region role": text, "tagFilters": listOf(textFields("key! value"))}),
			"azureDevOps":     object(branches, fields{"api organization! teamProject!": text, "accessTokenRef!": secretKey}),
			"bitbucket":       object(branches, fields{"owner! user!": text, "appPasswordRef!": secretKey}),
			"bitbucketServer": object(branches, bitbucketLogin, tls, fields{"api! project!": text}),
			"gitea":           object(branches, token, fields{"api! owner!": text, "excludeArchivedRepos insecure": boolean}),
			"github":          object(branches, token, fields{"api appSecretName organization!": text, "excludeArchivedRepos": boolean}),
			"gitlab": object(branches, token, tls, fields{
				"api group! topic": text, "includeArchivedRepos includeSharedProjects includeSubgroups": boolean,
			}),
		}),
	}
}
