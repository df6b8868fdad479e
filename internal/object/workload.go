package object

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// PodTemplatePath returns where an object keeps its pod template, or nil if it has none.
// Custom workloads, such as an Argo Rollout, count when they keep it where a Deployment does.
func PodTemplatePath(obj *unstructured.Unstructured) []string {
	for _, path := range [][]string{{"spec", "template"}, {"spec", "jobTemplate", "spec", "template"}} {
		if _, found, _ := unstructured.NestedFieldNoCopy(obj.Object, append(path[:len(path):len(path)], "spec", "containers")...); found {
			return path
		}
	}
	return nil
}
