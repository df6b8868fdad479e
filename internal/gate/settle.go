package gate

import "github.com/driftgate/driftgate/internal/result"

// settle applies the config's severities and waivers, and gives each finding its id. Of two with one id, the graver stays.
func (p Policy) settle(t result.Target, findings []result.Finding) []result.Finding {
	var settled []result.Finding
	position := map[string]int{}
	for _, f := range findings {
		configured := p.Severities[f.Rule]
		if configured == result.Off {
			continue
		}
		if configured != "" {
			setSeverity(&f, configured, "the config sets it")
		}
		for _, waiver := range p.Waivers {
			if f.State != result.Fixed && waiver.Covers(t, f) {
				f.State, f.WaiverReason, f.WaiverIsNew = result.Waived, waiver.Reason, false
			}
		}
		f.ID = f.Identity()
		i, seen := position[f.ID]
		switch {
		case !seen:
			position[f.ID] = len(settled)
			settled = append(settled, f)
		case gravity(f) > gravity(settled[i]):
			settled[i] = f
		}
	}
	return settled
}

func gravity(f result.Finding) int {
	switch {
	case Fails(result.FailOnError, f):
		return 3
	case Fails(result.FailOnWarning, f):
		return 2
	case f.State != result.Fixed:
		return 1
	}
	return 0
}
