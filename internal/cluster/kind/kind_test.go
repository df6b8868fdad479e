package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/cluster"
)

func TestCreateAndDelete(t *testing.T) {
	s := newFakeRuntime(t)
	started, err := Starter(Options{NodeImage: "example.invalid/node:1"})(t.Context())
	s.must(err)
	s.wantNodes(1)
	wantText(t, string(started.Access().Kubeconfig), "https://127.0.0.1:"+os.Getenv("API_PORT"))
	wantText(t, s.read("calls"), "--name driftgate-", "example.invalid/node:1")
	wantText(t, s.read("kubeadm.conf"), "unsafe-no-fsync", "leader-elect", "enable-hostpath-provisioner")
	if started.Access().Disposable || s.nodeLists.Load() > 0 {
		t.Error("a kind cluster is not disposable, and simulated pods need no ready node")
	}
	s.must(started.Close())
	s.wantLeft(0)
}

func TestRealPodsWaitForTheNodes(t *testing.T) {
	s := newFakeRuntime(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	started, err := Starter(Options{ConfigFile: "multi-node", Pods: cluster.PodsReal})(ctx)
	s.must(err)
	s.wantNodes(3)
	if looks := s.nodeLists.Load(); looks != 3 {
		t.Errorf("started after %d looks at the nodes, which are ready at the third", looks)
	}
	cancel()
	s.must(started.Close())
	s.wantLeft(0)
}

func TestKeep(t *testing.T) {
	s := newFakeRuntime(t)
	var log strings.Builder
	started, err := Starter(Options{Name: "kept", Keep: true, Log: &log})(t.Context())
	s.must(err)
	s.must(started.Close())
	s.wantLeft(1)
	wantText(t, log.String(), "kind delete cluster --name kept")
}

// kubeadmOutput has the shape of what kubeadm prints at --v=6.
const kubeadmOutput = `I0102 03:04:05.000000     140 initconfiguration.go:261] loading configuration
[kubelet-start] Starting the kubelet
I0102 03:04:06.000000     140 round_trippers.go:632] "Response" verb="GET"
error: error execution phase wait-control-plane: the kubelet is not healthy
k8s.io/kubernetes/cmd/kubeadm/app/cmd/phases/workflow.(*Runner).Run.func1
	k8s.io/kubernetes/cmd/kubeadm/app/cmd/phases/workflow/runner.go:262
main.main
	k8s.io/kubernetes/cmd/kubeadm/kubeadm.go:25
runtime.goexit
	runtime/asm_amd64.s:1700`

func TestAFailedStartSaysWhyAndLeavesNothing(t *testing.T) {
	for _, full := range []bool{false, true} {
		t.Run(fmt.Sprint("full logs: ", full), func(t *testing.T) {
			s := newFakeRuntime(t)
			t.Setenv("FAIL", "*kubeadm init*")
			t.Setenv("FAILURE", kubeadmOutput)
			var log strings.Builder
			_, err := Starter(Options{Log: &log, FullLogs: full})(t.Context())
			want := []string{"error: error execution phase wait-control-plane: the kubelet is not healthy"}
			if !full {
				want = append(want, "--cluster-logs shows the whole output, and the nodes' logs")
			}
			if got := strings.Split(fmt.Sprint(err), "\n")[1:]; !slices.Equal(got, want) {
				t.Errorf("the error goes on with %q, want %q", got, want)
			}
			for _, text := range []string{"round_trippers.go", "the kubelet's last words"} {
				if strings.Contains(log.String(), text) != full {
					t.Errorf("the log has %q: %t", text, !full)
				}
			}
			s.wantLeft(0)
		})
	}
}

func TestAFailedRemovalNamesTheFix(t *testing.T) {
	s := newFakeRuntime(t)
	t.Setenv("FAIL", "rm *")
	started, err := Starter(Options{Name: "stubborn"})(t.Context())
	s.must(err)
	wantText(t, fmt.Sprint(started.Close()), "kind delete cluster --name stubborn")
	s.wantLeft(1)
}

func TestCancelWhileKubernetesStarts(t *testing.T) {
	s := newFakeRuntime(t)
	t.Setenv("HANG", "*kubeadm init*")
	ctx, cancel := context.WithCancel(t.Context())
	s.whenHanging(cancel)
	if _, err := Starter(Options{})(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	s.wantLeft(0)
}

// onLine is a log that calls a function for a line that holds some text.
type onLine struct {
	text string
	call func()
}

func (o onLine) Write(line []byte) (int, error) {
	if strings.Contains(string(line), o.text) {
		o.call()
	}
	return len(line), nil
}

func TestANodeThatAppearsAfterTheCancelIsRemoved(t *testing.T) {
	s := newFakeRuntime(t)
	t.Setenv("HANG", "run *")
	t.Setenv("FAIL", "logs *")
	ctx, cancel := context.WithCancel(t.Context())
	s.whenHanging(cancel)
	late := onLine{"still busy", func() { _ = os.WriteFile(filepath.Join(s.state, "nodes", "late-control-plane"), nil, 0o600) }}
	if _, err := Starter(Options{Name: "late", Log: late})(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantText(t, s.read("calls"), "rm -f -v late-control-plane")
	s.wantLeft(0)
}

func TestCancelDoesNotWaitForAHungRuntime(t *testing.T) {
	s := newFakeRuntime(t)
	t.Setenv("HANG", "ps *")
	ctx, cancel := context.WithCancel(t.Context())
	s.whenHanging(cancel)
	if _, err := Starter(Options{})(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	s.wantLeft(0)
}

func TestSomeoneElsesClusterIsNeverRemoved(t *testing.T) {
	// A cluster that has only a worker so far is missed by the first look, and found by kind.
	for _, node := range []string{"theirs-control-plane", "theirs-worker"} {
		t.Run(node, func(t *testing.T) {
			s := newFakeRuntime(t)
			s.write(filepath.Join("nodes", node), "")
			_, err := Starter(Options{Name: "theirs"})(t.Context())
			wantText(t, fmt.Sprint(err), "theirs", "already")
			s.wantLeft(1)
		})
	}
}

func TestWithoutARuntimeItNamesTheEmbeddedCluster(t *testing.T) {
	for _, test := range []struct{ variable, value, want string }{
		{"PATH", t.TempDir(), "no container runtime"},
		{"FAIL", "ps *", "the fake runtime was told to fail"},
		{providerVariable, "nerdctl", "does not answer"},
		{providerVariable, "lxc", providerVariable},
	} {
		t.Run(test.want, func(t *testing.T) {
			s := newFakeRuntime(t)
			t.Setenv(test.variable, test.value)
			_, err := Starter(Options{})(t.Context())
			wantText(t, fmt.Sprint(err), test.want, "--cluster embedded")
			s.wantLeft(0)
		})
	}
}

func TestValidate(t *testing.T) {
	const header = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n"
	file := filepath.Join(t.TempDir(), "kind.yaml")
	wantText(t, fmt.Sprint(Options{ConfigFile: file}.Validate()), file, "multi-node")
	wantText(t, fmt.Sprint(Options{Name: "My Cluster"}.Validate()), "lower-case")
	for content, want := range map[string]string{
		header: "<nil>", header + "nodez: []": "nodez", "kind: Pod": "kind: Cluster", "": "kind: Cluster", "[": file,
	} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		wantText(t, fmt.Sprint(Options{ConfigFile: file}.Validate()), want)
	}
}
