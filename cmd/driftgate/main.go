// Command driftgate tells what Helm, Flux or Argo CD will really do with a chart change.
package main

import (
	"os"

	"github.com/driftgate/driftgate/internal/cli"
	"github.com/driftgate/driftgate/internal/cluster/embedded/controlplane"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr, controlplane.Main)) }
