// Package e2e tests driftgate as its users run it: whole commands, against real API servers.
//
// The test binary is also the product, so nothing is built. These variables change that, or name outside programs:
//
//	DRIFTGATE_BINARY         a built driftgate to run instead
//	DRIFTGATE_HELM3          the helm 3 program
//	DRIFTGATE_HELM4          the helm 4 program
//	DRIFTGATE_CONTROL_PLANE  a folder with etcd, kube-apiserver and kube-controller-manager
//
// A test that lacks its outside program is skipped, or fails when CI=true.
package e2e

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/cli"
	"github.com/driftgate/driftgate/internal/cluster/embedded/controlplane"
)

// binaryName is not "driftgate", so that a field manager taken from the file's name would show.
const binaryName = "renamed-gate"

var update = flag.Bool("update", false, "rewrite the generated docs and the outputs of the rules' examples")

// scratch outlives every test, and binary is the product in it.
var scratch, binary string

func TestMain(m *testing.M) {
	isChild := len(os.Args) == 2 && slices.Contains([]child.Role{child.Worker, child.ControlPlane, child.Renderer}, child.Role(os.Args[1]))
	if isChild || filepath.Base(os.Args[0]) == binaryName {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr, controlplane.Main))
	}
	code, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M) (code int, err error) {
	scratch, err = os.MkdirTemp("", "e2e-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, closeSharedCluster(), os.RemoveAll(scratch)) }()
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	binary = filepath.Join(scratch, binaryName)
	if err := copyProgram(cmp.Or(os.Getenv("DRIFTGATE_BINARY"), self), binary); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

func copyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	destination, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(destination, source)
	return errors.Join(err, destination.Close())
}

// outside returns the path that a variable names.
func outside(t *testing.T, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	switch {
	case path == "" && strings.EqualFold(os.Getenv("CI"), "true"):
		t.Fatalf("set %s: CI must not skip this test", variable)
	case path == "":
		t.Skipf("set %s to run this test", variable)
	}
	return path
}
