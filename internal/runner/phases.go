package runner

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/worker"
)

// PhasesFile lists every worker.Phase of a run. It is written beside the CPU profiles, if those are wanted.
const PhasesFile = "phases.json"

func (p *pool) timed(label string, phase worker.Phase) {
	if p.Log != nil {
		p.Log(fmt.Sprintf("%s: %s %.2f s", label, phase.Name, phase.Seconds))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.phases = append(p.phases, phase)
}

func (p *pool) savePhases() error {
	dir := os.Getenv(child.ProfileVariable)
	if dir == "" {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	text, err := json.Marshal(p.phases)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, PhasesFile), text, 0o600); err != nil {
		return fmt.Errorf("%s must name a folder that can be written: %w", child.ProfileVariable, err)
	}
	return nil
}
