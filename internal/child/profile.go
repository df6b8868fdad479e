package child

import (
	"os"
	"runtime/pprof"
)

// ProfileVariable names a folder in which each process leaves a CPU profile.
const ProfileVariable = "DRIFTGATE_PROFILE"

// Profile starts this process's CPU profile, if one is wanted, and returns what ends it.
func Profile(name string) (stop func()) {
	dir := os.Getenv(ProfileVariable)
	if dir == "" {
		return func() {}
	}
	file, err := os.CreateTemp(dir, name+"-*.pprof")
	if err != nil || pprof.StartCPUProfile(file) != nil {
		return func() {}
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close()
	}
}
