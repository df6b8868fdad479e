package child

import (
	"os"
	"runtime/pprof"
)

// profileVariable names a folder in which each child leaves a CPU profile.
const profileVariable = "DRIFTGATE_PROFILE"

// Profile starts this child's CPU profile, if one is wanted, and returns what ends it.
func Profile(role Role) (stop func()) {
	dir := os.Getenv(profileVariable)
	if dir == "" {
		return func() {}
	}
	file, err := os.CreateTemp(dir, string(role)+"-*.pprof")
	if err != nil || pprof.StartCPUProfile(file) != nil {
		return func() {}
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close()
	}
}
