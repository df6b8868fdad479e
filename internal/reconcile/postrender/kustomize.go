package postrender

import (
	"encoding/json"
	"errors"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/driftgate/driftgate/internal/source/kustomize"
)

const inputFile = "helm-output.yaml"

func patch(renderer helmv2.Kustomize, manifests []byte) ([]byte, error) {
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
	objects, err := kustomize.Build(krusty.MakeDefaultOptions(), files, ".")
	if err != nil {
		return nil, err
	}
	return objects.AsYaml()
}
