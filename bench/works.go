package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/git"
)

// work is one row of the table: a repository, and maybe a change to it.
type work struct {
	name, about string
	// public is a chart among the checkouts. It becomes the folder chart, without its ci files.
	public string
	files  map[string]string
	// change is made after the first commit, and is checked against it.
	change []replacement
	args   []string
}

// replacement is of the first place where a file has a text.
type replacement struct{ file, old, new string }

const (
	podinfo  = "podinfo/charts/podinfo"
	supabase = "supabase-kubernetes/charts/supabase"
)

var (
	underFlux  = []string{"chart", "--reconciler", "flux"}
	newVersion = replacement{"chart/Chart.yaml", "\nversion: ", "\nversion: 1"}
)

func addEnv(file, indent string) replacement {
	return replacement{file, " env:\n", " env:\n" + indent + "- {name: ADDED, value: added}\n"}
}

func oneHelmRelease(name string, among int) work {
	return work{
		name: name, about: fmt.Sprint("one changed HelmRelease among ", among), files: generatedReleases(among),
		change: []replacement{{"apps/app0/release.yaml", "level: info", "level: debug"}}, args: []string{".", "--base", "HEAD"},
	}
}

var works = []work{
	{name: "podinfo", about: "under flux, no base", public: podinfo, args: underFlux},
	{
		name: "supabase", about: "one env var added, all four reconcilers", public: supabase,
		change: []replacement{addEnv("chart/templates/meta/deployment.yaml", "            ")}, args: []string{"chart", "--base", "HEAD"},
	},
	{name: "objects", about: "500 objects under flux", files: generatedChart(500), args: underFlux},
	{name: "crds", about: "prometheus-operator-crds, all four reconcilers", public: "helm-charts/charts/prometheus-operator-crds", args: []string{"chart"}},
	{
		name: "ci-one", about: "podinfo with 20 ci files under flux, a new version, and a change that one of them renders", public: podinfo, files: podinfoCIFiles(),
		change: []replacement{newVersion, {"chart/templates/ingress.yaml", "  labels:\n", "  labels:\n    added: added\n"}},
		args:   append([]string{"--base", "HEAD"}, underFlux...),
	},
	{
		name: "ci-all", about: "the same, with a change that all of them render", public: podinfo, files: podinfoCIFiles(),
		change: []replacement{newVersion, addEnv("chart/templates/deployment.yaml", "          ")},
		args:   append([]string{"--base", "HEAD"}, underFlux...),
	},
	oneHelmRelease("release", 1),
	oneHelmRelease("releases", 500),
}

// chooseWorks returns the named ones, or without names all that can be run.
func chooseWorks(names []string, hasCheckouts bool) ([]work, error) {
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Clone(works), func(w work) bool { return w.public != "" && !hasCheckouts }), nil
	}
	var chosen []work
	for _, name := range names {
		i := slices.IndexFunc(works, func(w work) bool { return w.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no work is named %q: see bench/works.go", name)
		}
		if works[i].public != "" && !hasCheckouts {
			return nil, fmt.Errorf("%s needs -checkouts", name)
		}
		chosen = append(chosen, works[i])
	}
	return chosen, nil
}

// prepare makes the repository in dir.
func (w work) prepare(dir, checkouts string) error {
	if w.public != "" {
		chart := filepath.Join(dir, "chart")
		if err := os.CopyFS(chart, os.DirFS(filepath.Join(checkouts, w.public))); err != nil {
			return err
		}
		if err := os.RemoveAll(filepath.Join(chart, "ci")); err != nil {
			return err
		}
	}
	for name, text := range w.files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	for _, command := range [][]string{
		{"init"}, {"config", "user.name", "bench"}, {"config", "user.email", "bench@example.invalid"}, {"add", "."}, {"commit", "--no-gpg-sign", "-m", "base"},
	} {
		if _, err := git.Run(context.Background(), dir, command[0], command[1:]...); err != nil {
			return err
		}
	}
	for _, r := range w.change {
		path := filepath.Join(dir, r.file)
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if !strings.Contains(string(text), r.old) {
			return fmt.Errorf("%s lacks %q: check out the commit that docs/performance.md names", r.file, r.old)
		}
		if err := os.WriteFile(path, []byte(strings.Replace(string(text), r.old, r.new, 1)), 0o600); err != nil {
			return err
		}
	}
	return nil
}
