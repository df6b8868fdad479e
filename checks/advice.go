package checks

import "strings"

const (
	changeWhatIsNamed = "Change what the error names."
	leaveRulesOut     = "Leave rules out of an aggregated ClusterRole: the control plane writes them."
	restartsOnce      = " Taking this change restarts the pods once."
)

// fixesByError go by what the server or Helm says. The first that matches holds.
var fixesByError = []struct{ sign, fix string }{
	{"invalid ownership metadata", "The object exists, and Helm does not own it. Keep it where it was, or have users adopt it first: " +
		"helm upgrade --take-ownership, or kubectl label and kubectl annotate with the keys that the error names."},
	{`"simulated-ca-injector"`, "Leave caBundle out of the template when it is blank: a hook or an injector fills it, as driftgate did here, and then owns the field."},
	{"already registered id", "Render each object once: Flux refuses a release that has one twice."},
	{"no matches for kind", "Use an API version that the cluster serves. If the chart defines the kind itself, move its CRD to crds/: " +
		"Helm cannot install a CRD and its objects from templates/ in one go."},
	{"chart requires kubeVersion", "Widen kubeVersion in Chart.yaml, or pass --kube-version with the version that you run."},
	{"metadata.annotations: Too long", "Set the sync option ServerSideApply=true, on the Application or as an annotation on this object: " +
		"client-side apply copies it into an annotation."},
	{"field not declared in schema", "Correct or remove the unknown field: server-side apply refuses it, and Helm 3 silently drops it."},
	{"duplicate entries for key", "List each name once: server-side apply refuses a repeated key, although Helm 3 takes it."},
}

// fixFor returns the fix for an error, or the fallback if none is known.
func fixFor(reason, fallback string) string {
	for _, known := range fixesByError {
		if strings.Contains(reason, known.sign) {
			return known.fix
		}
	}
	return fallback
}
