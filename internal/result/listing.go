package result

// Listing is what a repository holds.
type Listing struct {
	// Units are sorted by name.
	Units []Unit   `json:"units"`
	Notes []string `json:"notes,omitempty"`
}

// Unit is a chart, a HelmRelease, a Kustomization, a ResourceSet or one source of an Application.
type Unit struct {
	Name string `json:"name"`
	// Kind is Chart for a chart that nothing in the repository deploys, and File for a file or an overlay that cannot be read.
	Kind string `json:"kind"`
	// Path is where it is declared, and Source the chart or the folder that it deploys.
	Path        string     `json:"path"`
	Source      string     `json:"source,omitempty"`
	Reconcilers []string   `json:"reconcilers,omitempty"`
	Status      UnitStatus `json:"status"`
	// Reason says why it is not checked.
	Reason string `json:"reason,omitempty"`
}

// UnitStatus is what a check does with a unit.
type UnitStatus string

// The statuses.
const (
	UnitChecked UnitStatus = "checked"
	// UnitFollowed deploys nothing but further units and their sources.
	UnitFollowed     UnitStatus = "followed"
	UnitNotCheckable UnitStatus = "not-checkable"
	UnitNotDeployed  UnitStatus = "not-deployed"
	UnitExcluded     UnitStatus = "excluded"
)
