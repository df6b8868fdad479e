package helm

import (
	"errors"

	chartv3 "helm.sh/helm/v3/pkg/chart"
	releasev3 "helm.sh/helm/v3/pkg/release"
	driverv3 "helm.sh/helm/v3/pkg/storage/driver"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	driverv4 "helm.sh/helm/v4/pkg/storage/driver"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Helm compresses and stores the whole release again before each hook, to record its progress.
// For a chart with many hooks that is most of an upgrade's time. These drivers skip those writes;
// the one that ends the action has everything that they had. Only a revision's first write has the chart's
// files: that one meets the size limit, and no later action reads them.
//
// They also take a record that is gone for deleted. A release that deletes its own namespace removes
// its records in the seconds before a real cluster empties that namespace; the embedded one does so at once.

type v3Storage struct{ *driverv3.Secrets }

func (s v3Storage) Update(key string, record *releasev3.Release) error {
	if record.Info.Status.IsPending() || record.Info.Status == releasev3.StatusUninstalling {
		return nil
	}
	light := *record
	light.Chart = &chartv3.Chart{Metadata: record.Chart.Metadata, Values: record.Chart.Values}
	return s.Secrets.Update(key, &light)
}

func (s v3Storage) Delete(key string) (*releasev3.Release, error) {
	record, err := s.Secrets.Delete(key)
	if errors.Is(err, driverv3.ErrReleaseNotFound) || apierrors.IsNotFound(err) {
		return record, nil
	}
	return record, err
}

type v4Storage struct{ *driverv4.Secrets }

func (s v4Storage) Update(key string, record release.Releaser) error {
	stored, isV1 := record.(*releasev1.Release)
	if !isV1 {
		return s.Secrets.Update(key, record)
	}
	if stored.Info.Status.IsPending() || stored.Info.Status == common.StatusUninstalling {
		return nil
	}
	light := *stored
	light.Chart = &chartv2.Chart{Metadata: stored.Chart.Metadata, Values: stored.Chart.Values}
	return s.Secrets.Update(key, &light)
}

func (s v4Storage) Delete(key string) (release.Releaser, error) {
	record, err := s.Secrets.Delete(key)
	if errors.Is(err, driverv4.ErrReleaseNotFound) || apierrors.IsNotFound(err) {
		return record, nil
	}
	return record, err
}
