// Package gitops finds targets in Flux HelmReleases and Argo CD Applications.
package gitops

import (
	"context"

	"github.com/driftgate/driftgate/internal/unit"
)

// Repo is what a scan found, sorted by name.
type Repo struct {
	Entries []Entry
	Skipped []Skipped
}

// Entry is one release that the repository asks for.
type Entry struct {
	// Name is unique, and the same in a base and its change, such as "staging/podinfo".
	Name string
	// Path is the manifest's file, relative to the root, with forward slashes.
	Path string
	// Fingerprint changes when something in the manifests or values files that decides the install changes.
	// It does not cover the contents of LocalChart.
	Fingerprint string
	// LocalChart is the chart's folder relative to the root; empty if the chart is not in this checkout.
	LocalChart string
	// Load may download. It fails for a broken manifest. Base and ReplayArgs are left to the caller.
	Load func(context.Context, unit.Charts) (unit.Target, error)
}

// Skipped is something that may install a chart, and cannot be checked.
type Skipped struct {
	Name   string
	Path   string
	Reason string
}
