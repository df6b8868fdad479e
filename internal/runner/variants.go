package runner

import "github.com/driftgate/driftgate/internal/worker"

// tryVariants runs, after the targets' own jobs, those for the changed lines that no target renders.
func (o Options) tryVariants(entries []*entry, p *pool) {
	charts := changedCharts(entries)
	plans := make([]*job, len(charts))
	for i, ofChart := range charts {
		plans[i] = &job{Job: ofChart[0].jobs[0].Job}
		for _, e := range ofChart {
			plans[i].PlanFor = append(plans[i].PlanFor, e.jobs[0].Target)
		}
		p.submit(plans[i])
	}
	p.pending.Wait()
	for i, ofChart := range charts {
		plan := plans[i].result.Plan
		ofChart[0].further = append(ofChart[0].further, plans[i]) // It says so if it failed.
		if plan == nil {
			continue
		}
		ofChart[0].coverage = &plan.Coverage
		for index, e := range ofChart {
			for _, j := range variantJobs(e, plan.Variants[index]) {
				e.further = append(e.further, j)
				p.submit(j)
			}
		}
	}
}

// changedCharts groups by chart the targets that are in their chart's own repository, and differ from their base.
func changedCharts(entries []*entry) [][]*entry {
	var charts [][]*entry
	position := map[string]int{}
	for _, e := range entries {
		t := e.target
		if len(e.jobs) == 0 || len(worker.VariantChecks(e.jobs[0].Checks)) == 0 ||
			t.Deployed || t.UpgradeOnly || t.Base == nil || t.Base.Chart.Digest == t.Release.Chart.Digest {
			continue
		}
		i, seen := position[t.Path]
		if !seen {
			i, position[t.Path], charts = len(charts), len(charts), append(charts, nil)
		}
		charts[i] = append(charts[i], e)
	}
	return charts
}

// variantJobs has a job for each reconciler under which the target's own values install. Under any other, the fault is known.
func variantJobs(e *entry, variants []worker.Variant) []*job {
	var jobs []*job
	for _, own := range e.jobs {
		j := &job{Job: own.Job}
		j.Variants = variants
		installs := false
		for _, c := range own.result.Comparisons {
			j.Known, installs = append(j.Known, c.Head.Findings...), installs || c.Head.Installed
		}
		if len(variants) > 0 && installs {
			jobs = append(jobs, j)
		}
	}
	return jobs
}
