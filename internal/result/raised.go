package result

// Raised is a finding as its rule raised it. The gate gives it a severity, a state and an id.
type Raised struct {
	Finding
	// Causes are its fields and the complaints in its error. It is the base's only if the base shows them all.
	Causes       []string     `json:",omitempty"`
	Circumstance Circumstance `json:",omitempty"`
}

// Circumstance is a fact about a finding that the gate weighs.
type Circumstance string

// The circumstances.
const (
	// NeedsRevisionSuffix holds only for a version with the suffix that some of Flux's sources add.
	NeedsRevisionSuffix Circumstance = "needs-revision-suffix"
	// OnlyOnUpgrade is something that drift correction leaves alone, and the next upgrade does.
	OnlyOnUpgrade Circumstance = "only-on-upgrade"
	// PodsNotReady is about real pods that did not recover.
	PodsNotReady Circumstance = "pods-not-ready"
	// InCRDFolder is about an object in a chart's crds/.
	InCRDFolder Circumstance = "in-crd-folder"
	// SetByDeployment is about a value that a HelmRelease or an Application sets.
	SetByDeployment Circumstance = "set-by-deployment"
	// DoesNotRender is a template that fails, or gives text that is no manifest.
	DoesNotRender Circumstance = "does-not-render"
	// RefusesValues is the chart's own required, fail or schema at work.
	RefusesValues Circumstance = "refuses-values"
	// EveryUpgradeFails holds even for an upgrade with nothing changed, so it stands for the upgrade from the base too.
	EveryUpgradeFails Circumstance = "every-upgrade-fails"
	// OnlyFromBase is a fault that only the upgrade from the base shows, of a rule that is not the upgrade check's.
	OnlyFromBase Circumstance = "only-from-base"
	// MayBeElsewhere is a reference whose target was not in the base either, so that something else may supply it.
	MayBeElsewhere Circumstance = "may-be-elsewhere"
	// NeedsCRD is a kind that the change newly needs, and that nothing defines.
	NeedsCRD Circumstance = "needs-crd"
)
