// Package kustomize runs kustomize, one build at a time: it keeps its schema in unguarded package variables.
package kustomize

import (
	"fmt"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

var building sync.Mutex

// Build builds a folder. Kustomize panics on some malformed input, which is returned as an error.
func Build(options *krusty.Options, files filesys.FileSystem, dir string) (resources resmap.ResMap, err error) {
	building.Lock()
	defer building.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize stopped: %v", cause)
		}
	}()
	return krusty.MakeKustomizer(options).Run(files, dir)
}
