package postrender

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

const inputFile = "helm-output.yaml"

// Kustomize keeps its schema in unguarded package variables.
var building sync.Mutex

func kustomize(renderer helmv2.Kustomize, manifests []byte) (out []byte, err error) {
	// Flux spells patches and images as a kustomization does.
	kustomization, err := json.Marshal(struct {
		helmv2.Kustomize
		Resources []string `json:"resources"`
	}{renderer, []string{inputFile}})
	if err != nil {
		return nil, err
	}
	files := filesys.MakeFsInMemory()
	if err := errors.Join(files.WriteFile(inputFile, manifests), files.WriteFile("kustomization.yaml", kustomization)); err != nil {
		return nil, err
	}

	building.Lock()
	defer building.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize cannot apply the postRenderers: %v", cause)
		}
	}()
	objects, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	if err != nil {
		return nil, err
	}
	return objects.AsYaml()
}
