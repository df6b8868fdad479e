package kind

import (
	"errors"
	"fmt"
	"os"
	"slices"

	kindcluster "sigs.k8s.io/kind/pkg/cluster"
)

const (
	providerVariable = "KIND_EXPERIMENTAL_PROVIDER"
	useEmbedded      = "or use --cluster embedded (in the Action, cluster: embedded), which needs no container runtime"
)

// freeProvider returns kind on a container runtime that answers, and that has no cluster of this name.
func freeProvider(name string, log *logger) (*kindcluster.Provider, error) {
	runtime, err := chooseRuntime()
	if err != nil {
		return nil, err
	}
	provider := kindcluster.NewProvider(runtime, kindcluster.ProviderWithLogger(log))
	// Detection only asks the program for its version, which works with a dead daemon too.
	clusters, err := provider.List()
	if err != nil {
		return nil, fmt.Errorf("the container runtime does not answer: start it, %s: %w", useEmbedded, withCause(err))
	}
	if slices.Contains(clusters, name) {
		return nil, fmt.Errorf("a kind cluster named %s exists already: choose another name, or run: %s", name, deleteCommand(name))
	}
	return provider, nil
}

// chooseRuntime honours the variable that the kind command does; the library does not read it.
func chooseRuntime() (kindcluster.ProviderOption, error) {
	switch program := os.Getenv(providerVariable); program {
	case "":
		runtime, err := kindcluster.DetectNodeProvider()
		if err != nil {
			return nil, errors.New("--cluster kind found no container runtime: install docker, podman or nerdctl, " + useEmbedded)
		}
		return runtime, nil
	case "docker":
		return kindcluster.ProviderWithDocker(), nil
	case "podman":
		return kindcluster.ProviderWithPodman(), nil
	case "nerdctl", "finch", "nerdctl.lima":
		return kindcluster.ProviderWithNerdctl(program), nil
	default:
		return nil, fmt.Errorf("%s is %q: set it to docker, podman, nerdctl or finch, %s", providerVariable, program, useEmbedded)
	}
}

func deleteCommand(name string) string { return "kind delete cluster --name " + name }
