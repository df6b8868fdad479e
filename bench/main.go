// Command bench times whole runs of driftgate. docs/performance.md has the figures, and the commits of the checkouts.
//
//	go run ./bench -checkouts DIR [-against PROGRAM] [WORK...]   each work, with its phases; all of them if none is named
//	go run ./bench -script HELM3 CHART...                        beside the helm and kubectl script that it replaces
package main

import (
	"flag"
	"log"
	"os"
	"strings"

	"github.com/driftgate/driftgate/internal/cli"
	"github.com/driftgate/driftgate/internal/cluster/embedded/controlplane"
)

func main() {
	// It runs itself as driftgate, so that one link serves for both.
	if len(os.Args) > 1 && (os.Args[1] == "check" || strings.HasPrefix(os.Args[1], "__")) {
		os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr, controlplane.Main))
	}
	log.SetFlags(0)
	self, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	t, theirs := table{ours: program(self)}, script{}
	flag.StringVar(&t.checkouts, "checkouts", "", "the folder that holds podinfo, supabase-kubernetes and helm-charts (default: only generated work)")
	flag.StringVar((*string)(&t.other), "against", "", "the absolute path of another build of driftgate, to run in turn with this one")
	flag.IntVar(&t.runs, "runs", 5, "how many runs each median is of")
	flag.StringVar(&t.profiles, "profiles", "", "a folder to keep each work's CPU profiles in")
	flag.StringVar(&theirs.helm, "script", "", "the Helm 3 program for the script; kubectl must be on PATH")
	flag.StringVar(&theirs.kubeconfig, "kubeconfig", "", "a throwaway cluster for the script (default: an embedded one)")
	flag.IntVar(&theirs.sample, "sample", 12, "how many of the trials the script is timed on")
	flag.Parse()

	if theirs.helm != "" {
		err = theirs.compare(t.ours, flag.Args())
	} else {
		err = t.print(flag.Args())
	}
	if err != nil {
		log.Fatal(err)
	}
}
