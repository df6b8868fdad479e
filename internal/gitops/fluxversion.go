package gitops

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	kube "github.com/driftgate/driftgate/internal/object"
)

// flagsOf is the text that holds a controller's flags: its Deployment, the FluxInstance
// that patches it, or the release of a chart that installs either.
func (c *cluster) flagsOf(controller string) string {
	var text strings.Builder
	for _, o := range c.objects {
		if o.kind == kube.DeploymentKind && o.name == controller || o.kind == fluxInstanceKind ||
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
	return !c.runsFluxBefore(9)
}

func isBelow(pattern *regexp.Regexp, text, limit string) bool {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	version, err := semver.NewVersion(match[1])
	return err == nil && version.LessThan(semver.MustParse(limit))
}

// runsFluxBefore reports whether the repository shows a Flux older than a minor version of Flux 2.
func (c *cluster) runsFluxBefore(minor int) bool {
	const helmLag = 3 // Flux 2.9 has kustomize-controller 1.9 and helm-controller 1.6.
	flags := c.flagsOf("kustomize-controller") + c.flagsOf("helm-controller")
	return isBelow(fluxVersion, flags, fmt.Sprintf("2.%d.0", minor)) ||
		isBelow(kustomizeImage, flags, fmt.Sprintf("1.%d.0", minor)) || isBelow(helmImage, flags, fmt.Sprintf("1.%d.0", minor-helmLag))
}
