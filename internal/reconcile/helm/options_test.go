package helm

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/driftgate/driftgate/internal/unit"
)

func TestEachActionHasItsOwnMethod(t *testing.T) {
	var (
		flux    = Options{Controller: &Controller{}}
		patch   = method{}
		replace = method{replace: true}
		apply   = method{serverSide: true}
		forced  = method{serverSide: true, forceConflicts: true}
	)
	for _, c := range []struct {
		options  Options
		settings string
		// want is the install, the upgrade after it, and the rollback to the install.
		want [3]method
	}{
		{Options{}, "", [3]method{apply, apply, apply}},
		{Options{}, "upgrade: {serverSideApply: disabled}", [3]method{apply, apply, apply}},
		{Options{ForceConflicts: true}, "", [3]method{forced, forced, forced}},
		{Options{ClientSide: true, Replace: true}, "", [3]method{patch, replace, replace}},
		{flux, "", [3]method{forced, forced, forced}},
		{flux, "upgrade: {serverSideApply: disabled}", [3]method{forced, patch, forced}},
		{flux, "install: {serverSideApply: false}", [3]method{patch, patch, patch}},
		{flux, "{install: {serverSideApply: false}, upgrade: {serverSideApply: enabled}}", [3]method{patch, forced, patch}},
		{flux, "rollback: {force: true}", [3]method{forced, forced, forced}},
		{flux, "rollback: {serverSideApply: disabled, force: true}", [3]method{forced, forced, replace}},
		{Options{Controller: flux.Controller, Replace: true}, "", [3]method{forced, forced, forced}},
		{Options{Controller: flux.Controller, Replace: true}, "upgrade: {serverSideApply: disabled}", [3]method{forced, replace, forced}},
		{Options{Controller: flux.Controller, ClientSide: true}, "upgrade: {serverSideApply: enabled}", [3]method{patch, patch, patch}},
	} {
		var settings unit.FluxSettings
		if err := yaml.UnmarshalStrict([]byte(c.settings), &settings); err != nil {
			t.Fatal(err)
		}
		install := c.options.installMethod(settings)
		got := [3]method{install, c.options.upgradeMethod(settings, install.serverSide), c.options.rollbackMethod(settings, install.serverSide)}
		if got != c.want {
			t.Errorf("%+v with %q: got %+v, want %+v", c.options, c.settings, got, c.want)
		}
	}
}
