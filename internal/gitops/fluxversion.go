package gitops

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
)

// flagsOf is the text that holds a controller's flags: its Deployment, the FluxInstance
// that patches it, or the release of a chart that installs either.
func (c *cluster) flagsOf(controller string) string {
	var text strings.Builder
	for _, o := range c.objects {
		if o.kind == deploymentKind && o.name == controller || o.kind == fluxInstanceKind ||
			o.kind == helmReleaseKind && strings.HasPrefix(o.name, "flux") {
			text.Write(o.json)
		}
	}
	return text.String()
}

var (
	strictGate     = regexp.MustCompile(`StrictPostBuildSubstitutions=(true|false)`)
	kustomizeImage = regexp.MustCompile(`/kustomize-controller:(v\d+\.\d+\.\d+)`)
	helmImage      = regexp.MustCompile(`/helm-controller:(v\d+\.\d+\.\d+)`)
	fluxVersion    = regexp.MustCompile(`"distribution":\{[^{}]*"version":"v?(\d+\.\d+)`)
)

// substitutesStrictly reports whether a variable that is not set fails a Kustomization.
// That is the default from kustomize-controller 1.9, which is in Flux 2.9.
func (c *cluster) substitutesStrictly() bool {
	flags := c.flagsOf("kustomize-controller")
	if gate := strictGate.FindStringSubmatch(flags); gate != nil {
		return gate[1] == "true"
	}
	return !isBelow(kustomizeImage, flags, "1.9.0") && !isBelow(fluxVersion, flags, "2.9.0")
}

func isBelow(pattern *regexp.Regexp, text, limit string) bool {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	version, err := semver.NewVersion(match[1])
	return err == nil && version.LessThan(semver.MustParse(limit))
}

// removedIn has the releases of helm-controller and of Flux that dropped each beta version of HelmRelease.
var removedIn = map[string]struct{ controller, flux string }{"v2beta1": {"1.4.0", "2.7.0"}, "v2beta2": {"1.5.0", "2.8.0"}}

// checkAPIVersion takes a beta version only where the repository shows a Flux that serves it: by its CRD, or else its version.
func (c *cluster) checkAPIVersion(r *release, apiVersion string) error {
	current := helmv2.GroupVersion.String()
	if apiVersion == current {
		return nil
	}
	_, version, _ := strings.Cut(apiVersion, "/")
	refusal := fmt.Errorf("%s is not served: use %s", apiVersion, current)
	for _, o := range c.all(crdKind) {
		if o.name != "helmreleases."+helmReleaseKind.Group {
			continue
		}
		crd, err := decode[servedVersions](o)
		if err != nil || !slices.Contains(crd.Spec.Versions, servedVersion{Name: version, Served: true}) {
			return errors.Join(refusal, err)
		}
		return nil
	}
	removed, wasServed := removedIn[version]
	flags := c.flagsOf("helm-controller")
	if !wasServed || !isBelow(helmImage, flags, removed.controller) && !isBelow(fluxVersion, flags, removed.flux) {
		return refusal
	}
	r.notes = append(r.notes, fmt.Sprintf("Current Flux no longer serves %s; it was checked as %s.", apiVersion, current))
	return nil
}

type servedVersions struct {
	Spec struct {
		Versions []servedVersion `json:"versions"`
	} `json:"spec"`
}

type servedVersion struct {
	Name   string `json:"name"`
	Served bool   `json:"served"`
}
