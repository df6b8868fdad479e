package e2e

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
)

func TestATemplateThatFillsMemoryIsStopped(t *testing.T) {
	t.Parallel()
	// It stops by itself at 4 GB, should the limit fail.
	w := newWorkspace(t).chart("chart", `{{ $all := list }}{{ range until 400 }}{{ $all = append $all (repeat 10000000 "x") }}{{ end }}`)
	wantText(t, driftgate(t, w.dir, couldNotRun, "check chart --reconciler helm4").output(), "GiB of memory")
}

func TestATemplateThatLoopsIsStopped(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the time limit")
	}
	t.Parallel()
	w := newWorkspace(t).chart("chart", endlessTemplate)
	wantText(t, driftgate(t, w.dir, couldNotRun, "check chart --reconciler helm4").output(), "does not render within")
}

func TestAChartCannotReadTheEnvironment(t *testing.T) {
	t.Parallel()
	const canary = "canary-5d1c08"
	for function, argument := range map[string]string{"env": "CANARY", "expandenv": "$CANARY"} {
		t.Run(function, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t).chart("chart", "{{ fail ("+function+` "`+argument+`") }}`)
			c := newCommand(t, w.dir, checkJSON+"chart --checks install")
			c.Env = append(c.Env, "CANARY="+canary)
			target := c.start().finish(failed).result().Targets[0]
			wantEqual(t, "the number of findings", len(target.Findings), len(target.Reconcilers))
			for _, f := range target.Findings {
				wantText(t, f.Detail, `function "`+function+`" not defined`)
			}
			wantHidden(t, map[string]string{"the output": c.output()}, canary)
		})
	}
}

func TestAChartCannotResolveNames(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t).chart("chart", `{{ if getHostByName "localhost" }}{{ fail "resolved" }}{{ end }}`+"\n"+configMap)
	wantFindings(t, check(t, w.dir, passed, "chart --checks install,rollout --set given=true"))
}

func TestTheEmbeddedServerDemandsItsToken(t *testing.T) {
	t.Parallel()
	config, err := clientcmd.RESTConfigFromKubeConfig(sharedAccess(t).Kubeconfig)
	must(t, err)
	if !strings.HasPrefix(config.Host, "https://127.0.0.1:") {
		t.Fatalf("it serves at %s, want loopback", config.Host)
	}
	listWith := func(token string) error {
		config.BearerToken = token
		_, err := corev1.NewForConfigOrDie(config).Secrets("").List(t.Context(), metav1.ListOptions{})
		return err
	}
	must(t, listWith(config.BearerToken))
	for _, token := range []string{"", "another"} {
		if err := listWith(token); !apierrors.IsUnauthorized(err) {
			t.Errorf("with the token %q: got %v, want Unauthorized", token, err)
		}
	}
}
