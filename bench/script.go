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

const (
	// No pod runs, so a hook would never finish.
	upgrade = `"$HELM" upgrade --install "$RELEASE" "$CHART" -n driftgate --no-hooks $FLAGS`
	remove  = `"$HELM" uninstall "$RELEASE" -n driftgate --no-hooks && kubectl delete namespace driftgate`
	get     = `kubectl -n driftgate get "$OBJECT" -o json`
	// oneTrial is what a user would write: edit, upgrade, look, undo.
	oneTrial = get + ` > before.json && eval "$EDIT" && { ` + upgrade + `; ` + get + ` > after.json; ` +
		`grep -v '"resourceVersion"\|"uid"' before.json | kubectl replace --validate=false -f - || true; }`
)

// script is how to run the helm and kubectl script.
type script struct {
	helm string
	// kubeconfig names a cluster that is up. Without one, the script gets an embedded cluster.
	kubeconfig string
	sample     int
}

// compare prints, for each chart, what the trials of helm3 take driftgate and the script.
func (s script) compare(ours program, charts []string) error {
	for _, chart := range charts {
		m, err := ours.check("", "", chart, "--reconciler", "helm3", "--all")
		if err != nil {
			return err
		}
		checked := m.result.Targets[0]
		perTrial, err := s.perTrial(chart, checked)
		if err != nil {
			return err
		}
		total := perTrial.Seconds() * float64(len(checked.Trials))
		fmt.Printf("%s\n  driftgate  %s\n  script     %.2f s a trial, so %.0f s; %.0f times as long\n",
			filepath.Base(chart), m, perTrial.Seconds(), total, total/m.wall.Seconds())
	}
	return nil
}

// perTrial returns the script's mean time for a trial, the cluster's start and the install aside.
func (s script) perTrial(chart string, checked result.Target) (_ time.Duration, err error) {
	dir, err := os.MkdirTemp("", "driftgate-bench-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	flags := ""
	if s.kubeconfig == "" {
		c, startErr := embedded.Starter(dir, nil)(context.Background())
		if startErr != nil {
			return 0, startErr
		}
		defer func() { err = errors.Join(err, c.Close()) }()
		// It serves no OpenAPI document, which spares Helm much of its work.
		s.kubeconfig, flags = filepath.Join(dir, "kubeconfig"), "--disable-openapi-validation"
		if err := os.WriteFile(s.kubeconfig, c.Access().Kubeconfig, 0o600); err != nil {
			return 0, err
		}
	}
	chart, chartErr := filepath.Abs(chart)
	kubeconfig, kubeconfigErr := filepath.Abs(s.kubeconfig)
	if err := errors.Join(chartErr, kubeconfigErr); err != nil {
		return 0, err
	}
	shell := func(line string, t result.Trial) error {
		cmd := exec.Command("sh", "-c", line)
		cmd.Dir = dir
		cmd.Env = []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "KUBECONFIG=" + kubeconfig, "HELM=" + s.helm, "FLAGS=" + flags,
			"CHART=" + chart, "RELEASE=" + checked.Chart, "OBJECT=" + t.Object, "EDIT=" + t.Command,
		}
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("the script failed: %w\n%s", err, output)
		}
		return nil
	}
	// This fails if the namespace is someone else's, before anything is removed.
	if err := shell("kubectl create namespace driftgate", result.Trial{}); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, shell(remove, result.Trial{})) }()
	if err := shell(upgrade, result.Trial{}); err != nil {
		return 0, err
	}
	sample := min(s.sample, len(checked.Trials))
	started := time.Now()
	for i := range sample {
		if err := shell(oneTrial, checked.Trials[i*len(checked.Trials)/sample]); err != nil {
			return 0, err
		}
	}
	return time.Since(started) / time.Duration(max(sample, 1)), nil
}
