package runner

import (
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// memoryPerLease covers a control plane and a worker on a large chart.
const memoryPerLease = 1500 << 20

var availableMemory = regexp.MustCompile(`MemAvailable:\s+(\d+) kB`)

// Capacity is how many embedded clusters the cores and the memory allow. Only Linux says how much memory there is.
func Capacity() int {
	clusters := min(runtime.GOMAXPROCS(0), 8)
	meminfo, _ := os.ReadFile("/proc/meminfo")
	if match := availableMemory.FindSubmatch(meminfo); match != nil {
		kilobytes, _ := strconv.Atoi(string(match[1]))
		clusters = min(clusters, kilobytes<<10/memoryPerLease)
	}
	cgroupLimit, _ := os.ReadFile("/sys/fs/cgroup/memory.max")
	if limit, err := strconv.Atoi(strings.TrimSpace(string(cgroupLimit))); err == nil {
		clusters = min(clusters, limit/memoryPerLease)
	}
	return max(clusters, 1)
}
