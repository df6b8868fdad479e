package child

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// A heap may grow to several times what is live only while that is little.
const (
	smallHeap        = 64 << 20
	largeHeapPercent = 150
)

// CollectLazily sets the collector's GOGC to percent, until the live heap has become large.
func CollectLazily(percent int) {
	debug.SetGCPercent(percent)
	go func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for range time.Tick(100 * time.Millisecond) {
			metrics.Read(live)
			if live[0].Value.Uint64() > smallHeap {
				debug.SetGCPercent(largeHeapPercent)
				return
			}
		}
	}()
}
