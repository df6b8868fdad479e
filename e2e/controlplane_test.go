package e2e

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/keyutil"
)

// controlPlane is Kubernetes' own programs on loopback, with every controller and no node.
type controlPlane struct {
	workspace
	programs   string
	kubeconfig string
	config     *rest.Config
	client     kubernetes.Interface
}

func kubeconfigFor(server, token string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, insecure-skip-tls-verify: true}}]
users: [{name: test, user: {token: %q}}]
`, server, token)
}

// startControlPlane takes further flags for the API server.
func startControlPlane(t *testing.T, flags ...string) *controlPlane {
	t.Helper()
	p := &controlPlane{workspace: newWorkspace(t), programs: outside(t, "DRIFTGATE_CONTROL_PLANE")}
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	must(t, err)
	token, port := rand.Text(), freePort(t)
	p.write("accounts.key", string(key)).write("tokens.csv", token+",admin,admin,system:masters\n").
		write("kubeconfig", kubeconfigFor("https://127.0.0.1:"+port, token))
	p.kubeconfig = p.path("kubeconfig")
	p.config, err = clientcmd.BuildConfigFromFlags("", p.kubeconfig)
	must(t, err)
	p.config.QPS, p.config.WarningHandler = -1, rest.NoWarnings{}
	p.client = kubernetes.NewForConfigOrDie(p.config)

	p.run("etcd", `--data-dir=etcd --unsafe-no-fsync --listen-peer-urls=unix://peer:0
		--listen-client-urls=unix://etcd:0 --advertise-client-urls=unix://etcd:0`)
	// Without webhook admission, and with aggregator routing, it never dials a cluster IP.
	p.run("kube-apiserver", `--etcd-servers=unix://etcd:0 --cert-dir=certs --token-auth-file=tokens.csv --authorization-mode=RBAC
		--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --secure-port=`+port+`
		--service-cluster-ip-range=10.96.0.0/16 --service-account-issuer=test
		--service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key
		--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook --enable-aggregator-routing `+strings.Join(flags, " "))
	eventually(t, "the API server is ready", func() bool {
		return p.client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error() == nil
	})
	p.run("kube-controller-manager", `--kubeconfig=kubeconfig --leader-elect=false --secure-port=0 --kube-api-qps=500 --kube-api-burst=500
		--flex-volume-plugin-dir=plugins --service-account-private-key-file=accounts.key`)
	eventually(t, "the controllers work", func() bool {
		_, err := p.client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(t.Context(), "default", metav1.GetOptions{})
		return err == nil
	})
	return p
}

// run keeps a program running until the test ends, and shows the end of its log if the test failed.
func (p *controlPlane) run(program, flags string) {
	p.t.Helper()
	log, err := os.Create(p.path(program + ".log"))
	must(p.t, err)
	cmd := exec.CommandContext(p.t.Context(), filepath.Join(p.programs, program), strings.Fields(flags)...)
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, []string{"HOME=" + p.dir}, log
	must(p.t, cmd.Start())
	p.t.Cleanup(func() {
		_ = cmd.Wait() // The end of the test killed it.
		must(p.t, log.Close())
		if text := p.read(program + ".log"); p.t.Failed() {
			p.t.Logf("%s ended with:\n%s", program, text[max(0, len(text)-500):])
		}
	})
}

func freePort(t *testing.T) string {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	must(t, listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
