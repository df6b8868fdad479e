package helm

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/driftgate/driftgate/internal/reconcile/spec"
	"github.com/driftgate/driftgate/internal/unit"
)

// Manager is the field manager of the helm program.
const Manager = "helm"

// Options are those of Helm's actions. The zero value is the helm program's defaults.
type Options struct {
	Replace        bool
	ForceConflicts bool
	// ClientSide holds for every action, whatever a HelmRelease says.
	ClientSide  bool
	ReuseValues bool
	// Controller is set when helm-controller, not the helm program, drives Helm 4.
	Controller *Controller
}

// OptionsOf returns the options that a SPEC sets.
func OptionsOf(s spec.Spec) Options {
	return Options{Replace: s.Replace, ForceConflicts: s.ForceConflicts, ClientSide: s.ClientSide, ReuseValues: s.ReuseValues}
}

func (o Options) manager() string {
	if o.Controller != nil {
		return o.Controller.Manager
	}
	return Manager
}

// method is how one action sends its objects.
type method struct{ serverSide, forceConflicts, replace bool }

func (o Options) installMethod(flux unit.FluxSettings) method {
	if o.Controller == nil {
		return method{serverSide: !o.ClientSide, forceConflicts: o.ForceConflicts && !o.ClientSide}
	}
	byDefault := flux.Install.ServerSideApply == nil || *flux.Install.ServerSideApply
	return o.controllerMethod(helmv2.ServerSideApplyAuto, byDefault, false)
}

// upgradeMethod keeps to the last revision's method unless it is told otherwise.
func (o Options) upgradeMethod(flux unit.FluxSettings, lastServerSide bool) method {
	if o.Controller == nil {
		return method{lastServerSide && !o.ClientSide, o.ForceConflicts, o.Replace}
	}
	return o.controllerMethod(flux.Upgrade.ServerSideApply, lastServerSide, o.Replace)
}

// rollbackMethod keeps to the method of the revision that it returns to. A HelmRelease has separate settings for it.
func (o Options) rollbackMethod(flux unit.FluxSettings, targetServerSide bool) method {
	if o.Controller == nil {
		return o.upgradeMethod(flux, targetServerSide)
	}
	return o.controllerMethod(flux.Rollback.ServerSideApply, targetServerSide, flux.Rollback.Force)
}

// controllerMethod always forces conflicts under server-side apply, and there disregards force.
func (o Options) controllerMethod(mode helmv2.ServerSideApplyMode, auto, force bool) method {
	serverSide := mode == helmv2.ServerSideApplyEnabled || auto && mode != helmv2.ServerSideApplyDisabled
	if serverSide && !o.ClientSide {
		return method{serverSide: true, forceConflicts: true}
	}
	return method{replace: force}
}
