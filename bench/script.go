package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/driftgate/driftgate/internal/cluster/embedded"
	"github.com/driftgate/driftgate/internal/result"
)

// The flags spare Helm what the embedded cluster cannot give it. They only make the script faster.
const (
	upgrade = `"$HELM" upgrade --install "$RELEASE" "$CHART" -n driftgate --create-namespace --no-hooks --disable-openapi-validation`
	get     = `kubectl -n driftgate get "$OBJECT" -o json`
	// oneTrial is what a user would write: edit, upgrade, look, undo.
	oneTrial = get + ` > before.json && eval "$EDIT" && { ` + upgrade + `; ` + get + ` > after.json; ` +
		`grep -v '"resourceVersion"\|"uid"' before.json | kubectl replace --validate=false -f - || true; }`
)

// timeScript returns the script's mean time for a trial, on a cluster that is already up.
func timeScript(helm, chart, release string, trials []result.Trial, sample int) (_ time.Duration, err error) {
	dir, err := os.MkdirTemp("", "driftgate-bench-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	c, err := embedded.Starter(dir, nil)(context.Background())
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := os.WriteFile(kubeconfig, c.Access().Kubeconfig, 0o600); err != nil {
		return 0, err
	}
	if chart, err = filepath.Abs(chart); err != nil {
		return 0, err
	}
	shell := func(script string, t result.Trial) error {
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir = dir
		cmd.Env = []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "KUBECONFIG=" + kubeconfig,
			"HELM=" + helm, "CHART=" + chart, "RELEASE=" + release, "OBJECT=" + t.Object, "EDIT=" + t.Command,
		}
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("the script failed: %w\n%s", err, output)
		}
		return nil
	}
	if err := shell(upgrade, result.Trial{}); err != nil {
		return 0, err
	}
	sample = min(sample, len(trials))
	started := time.Now()
	for i := range sample {
		if err := shell(oneTrial, trials[i*len(trials)/sample]); err != nil {
			return 0, err
		}
	}
	return time.Since(started) / time.Duration(max(sample, 1)), nil
}
