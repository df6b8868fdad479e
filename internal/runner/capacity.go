package runner

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// memoryPerCluster covers a control plane and a worker on a large chart.
const memoryPerCluster = 1500 << 20

var availableMemory = regexp.MustCompile(`MemAvailable:\s+(\d+) kB`)

// Capacity is how many embedded clusters the cores and the memory allow. Only Linux says how much memory there is.
func Capacity() int {
	clusters := min(runtime.GOMAXPROCS(0), 8)
	meminfo, _ := os.ReadFile("/proc/meminfo")
	if match := availableMemory.FindSubmatch(meminfo); match != nil {
		kilobytes, _ := strconv.Atoi(string(match[1]))
		clusters = min(clusters, kilobytes<<10/memoryPerCluster)
	}
	cgroupLimit, _ := os.ReadFile("/sys/fs/cgroup/memory.max")
	if limit, err := strconv.Atoi(strings.TrimSpace(string(cgroupLimit))); err == nil {
		clusters = min(clusters, limit/memoryPerCluster)
	}
	return max(clusters, 1)
}

// diskPerCluster covers an embedded cluster's data on a large chart.
const diskPerCluster = 128 << 20

// shortOfDisk says so if a folder has less room than this. A server on a full disk only dies, and does not say why.
func shortOfDisk(dir string, bytes uint64) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil || disk.Bavail*uint64(disk.Bsize) >= bytes {
		return nil
	}
	return fmt.Errorf("the temporary folder has less than %d MiB free: make room, or set TMPDIR", bytes>>20)
}
