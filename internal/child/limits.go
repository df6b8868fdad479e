package child

import (
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Templates are untrusted. These are several times what the largest public charts need.
const (
	memoryLimit = 2 << 30
	// RenderLimit is the time for one render.
	RenderLimit = 30 * time.Second
	// ObjectLimit is how many objects one render may give.
	ObjectLimit = 5000
)

// Limits are those of a child that runs templates.
type Limits struct {
	// Subject is what a broken limit is said of, such as "the chart".
	Subject string
	// GiveUp tells the parent of a broken limit, and ends the process.
	GiveUp func(limit string)
}

// WatchMemory lets the collector be lazy while there is room, and gives up when there is none.
func (l Limits) WatchMemory() {
	CollectLazily(400)
	debug.SetMemoryLimit(memoryLimit / 2)
	go func() {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for range time.Tick(50 * time.Millisecond) {
			if metrics.Read(heap); heap[0].Value.Uint64() > memoryLimit {
				l.GiveUp(fmt.Sprintf("%s needs more than %d GiB of memory: look for a template that builds a huge list or string", l.Subject, memoryLimit>>30))
			}
		}
	}()
}

// Timer gives up unless it is stopped in time. A template cannot be cancelled.
func (l Limits) Timer(limit time.Duration) *time.Timer {
	return time.AfterFunc(limit, func() {
		l.GiveUp(fmt.Sprintf("%s does not render within %s: look for a template that loops without end", l.Subject, limit))
	})
}

// CheckObjects gives up on a render that has too many.
func (l Limits) CheckObjects(count int) {
	if count > ObjectLimit {
		l.GiveUp(fmt.Sprintf("%s renders %d objects, and the limit is %d: split it", l.Subject, count, ObjectLimit))
	}
}
