// Package kindconfig holds the kind cluster configs that are built into the binary.
package kindconfig

import "embed"

// FS holds default.yaml and multi-node.yaml.
//
//go:embed *.yaml
var FS embed.FS
