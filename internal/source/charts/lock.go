package charts

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/driftgate/driftgate/internal/unit"
)

// checkLock refuses what helm dependency build refuses: a lock whose digest is not that of the declared
// and the locked dependencies. Helm keeps the function that computes it in an internal package.
func (b *bundle) checkLock() error {
	if b.lock == nil {
		return nil
	}
	declared := b.metadata.Dependencies
	forms := []any{
		[2][]*chart.Dependency{declared, b.lock.Dependencies},
		[2][]*chart.Dependency{b.withoutAliases(), b.lock.Dependencies},
	}
	if b.metadata.APIVersion == chart.APIVersionV1 {
		forms = append(forms, map[string][]*chart.Dependency{"dependencies": declared}) // As Helm 2 wrote it.
	}
	for _, form := range forms {
		data, err := json.Marshal(form)
		if err != nil {
			return err
		}
		if fmt.Sprintf("sha256:%x", sha256.Sum256(data)) == b.lock.Digest {
			return nil
		}
	}
	return b.staleLock()
}

func (b *bundle) staleLock() error {
	lock, declaration := "Chart.lock", chartFile
	if b.files[lock] == nil {
		lock, declaration = "requirements.lock", "requirements.yaml"
	}
	return unit.Invalidf("%s is out of sync with %s, so the dependencies cannot be built; run helm dependency update", lock, declaration)
}

// withoutAliases spells each "@name" repository as the lock does, since Helm hashes the URL that it had for the name.
func (b *bundle) withoutAliases() []*chart.Dependency {
	resolved := slices.Clone(b.metadata.Dependencies)
	for i, dependency := range resolved {
		if _, isAlias := cutAlias(dependency.Repository); !isAlias {
			continue
		}
		if locked := b.locked(dependency); locked != nil {
			withURL := *dependency
			withURL.Repository = locked.Repository
			resolved[i] = &withURL
		}
	}
	return resolved
}

// locked finds a dependency in the lock. Of several with its name, it takes one in its range.
func (b *bundle) locked(dependency *chart.Dependency) *chart.Dependency {
	if b.lock == nil {
		return nil
	}
	var namesake *chart.Dependency
	for _, locked := range b.lock.Dependencies {
		if locked == nil || locked.Name != dependency.Name {
			continue
		}
		if fits(locked.Version, dependency.Version) {
			return locked
		}
		namesake = locked
	}
	return namesake
}

// fits is satisfies, with no range taking any version.
func fits(version, versions string) bool {
	return versions == "" || satisfies(version, versions)
}
