// Package untranslated keeps kubectl's packages from unpacking their translations as they initialise,
// which every start of the binary would pay for. Go initialises it before them, by its import path.
package untranslated

import "k8s.io/kubectl/pkg/util/i18n"

func init() {
	_ = i18n.SetLoadTranslationsFunc(func() error { return nil }) // If it is too late, only time is lost.
}
