package helm

import (
	releasev3 "helm.sh/helm/v3/pkg/release"
	driverv3 "helm.sh/helm/v3/pkg/storage/driver"
	"helm.sh/helm/v4/pkg/release"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	driverv4 "helm.sh/helm/v4/pkg/storage/driver"
)

// Helm compresses and stores the whole release again before each hook, to record its progress.
// For a chart with many hooks that is most of an upgrade's time. These drivers skip those writes;
// the one that ends the action has everything that they had.

type v3Storage struct{ *driverv3.Secrets }

func (s v3Storage) Update(key string, record *releasev3.Release) error {
	if record.Info.Status.IsPending() {
		return nil
	}
	return s.Secrets.Update(key, record)
}

type v4Storage struct{ *driverv4.Secrets }

func (s v4Storage) Update(key string, record release.Releaser) error {
	if stored, ok := record.(*releasev1.Release); ok && stored.Info.Status.IsPending() {
		return nil
	}
	return s.Secrets.Update(key, record)
}
