package runner

import (
	"sync"
	"sync/atomic"

	"github.com/driftgate/driftgate/internal/worker"
)

// pool is the clusters of a run.
type pool struct {
	Options
	queue chan *job
	// pending counts the jobs that have not ended, and healthy the slots that can still take one.
	pending sync.WaitGroup
	healthy atomic.Int32

	mu     sync.Mutex
	errors []string
	phases []worker.Phase
}

func (p *pool) submit(j *job) {
	p.pending.Add(1)
	p.queue <- j
}

func (p *pool) fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.errors = append(p.errors, err.Error())
}

// suspectDisk names a likely cause after a cluster has failed.
func (p *pool) suspectDisk() {
	if err := shortOfDisk(p.TempDir, diskPerCluster); err != nil {
		p.fail(err)
	}
}

func (p *pool) progress(text string) {
	if p.Progress != nil {
		p.Progress(text)
	}
}
