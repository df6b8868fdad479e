// Command bench times driftgate, and the helm and kubectl script that it replaces, on the same chart.
//
//	go run ./bench -helm PATH/TO/helm3 CHART...   side by side, with the time of each phase
//	go run ./bench -scale                         how time and memory grow with objects and charts
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/cli"
	"github.com/driftgate/driftgate/internal/cluster/embedded/controlplane"
	"github.com/driftgate/driftgate/internal/reconcile/spec"
)

func main() {
	// It runs itself as driftgate, so that one link serves for both.
	if len(os.Args) > 1 && (slices.Contains([]string{"check", "version"}, os.Args[1]) || strings.HasPrefix(os.Args[1], "__")) {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr, controlplane.Main))
	}
	var theirs script
	flag.StringVar(&theirs.helm, "helm", "helm", "the Helm 3 program; kubectl must be on PATH")
	flag.StringVar(&theirs.kubeconfig, "kubeconfig", "", "a throwaway cluster for the script (default: an embedded one)")
	flag.IntVar(&theirs.sample, "sample", 12, "how many of the trials the script is timed on")
	reconcilers := flag.String("reconcilers", strings.Join(spec.Defaults[1:], " ")+" all", "what else to time, besides helm3")
	scale := flag.Bool("scale", false, "time generated charts instead")
	flag.Parse()
	log.SetFlags(0)

	started, err := driftgate("version")
	if err == nil {
		fmt.Printf("version: %.2f s\n", started.wall.Seconds())
	}
	if err == nil && *scale {
		err = measureScale()
	}
	for _, chart := range flag.Args() {
		if err == nil {
			err = compare(chart, theirs, strings.Fields(*reconcilers))
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}

func compare(chart string, theirs script, reconcilers []string) error {
	ours, err := driftgate("check", chart, "--reconciler", "helm3")
	if err != nil {
		return err
	}
	trials := ours.result.Targets[0].Trials
	perTrial, err := theirs.perTrial(chart, ours.result.Targets[0])
	if err != nil {
		return err
	}
	total := perTrial.Seconds() * float64(len(trials))
	fmt.Printf("\n%s\n  script  %.2f s a trial, so %.0f s; %.1f times driftgate's\n  helm3   %s\n",
		filepath.Base(chart), perTrial.Seconds(), total, total/ours.wall.Seconds(), ours)
	for _, reconciler := range reconcilers {
		args := []string{"check", chart}
		if reconciler != "all" {
			args = append(args, "--reconciler", reconciler)
		}
		other, err := driftgate(args...)
		if err != nil {
			return err
		}
		fmt.Printf("  %-7s %s\n", reconciler, other)
	}
	return nil
}
