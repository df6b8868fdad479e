package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// table times works under this build, and maybe under another.
type table struct {
	ours, other         program
	checkouts, profiles string
	runs                int
}

func (t table) print(names []string) error {
	chosen, err := chooseWorks(names, t.checkouts != "")
	if err != nil {
		return err
	}
	if t.runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	request, err := requestCost()
	if err != nil {
		return err
	}
	fmt.Printf("One request costs %.2f ms.\n", request.Seconds()*1000)
	for _, w := range chosen {
		if err := t.printRow(w, request); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

func (t table) printRow(w work, request time.Duration) (err error) {
	scratch, err := os.MkdirTemp("", "driftgate-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	dir := filepath.Join(scratch, "work")
	if err := w.prepare(dir, t.checkouts); err != nil {
		return err
	}

	// The builds take turns, so that both meet the same state of the machine.
	programs := slices.DeleteFunc([]program{t.ours, t.other}, func(p program) bool { return p == "" })
	runs := map[program][]measurement{}
	for range t.runs {
		for _, p := range programs {
			m, err := p.check(dir, "", w.args...)
			if err != nil {
				return err
			}
			runs[p] = append(runs[p], m)
		}
	}
	ours := medianOf(runs[t.ours])
	fmt.Printf("\n%s: %s\n  this   %s\n", w.name, w.about, ours)
	if t.other != "" {
		other := medianOf(runs[t.other])
		fmt.Printf("  other  %s; %.2f times as long\n", other, other.wall.Seconds()/ours.wall.Seconds())
	}

	profiles, err := filepath.Abs(filepath.Join(cmp.Or(t.profiles, scratch), w.name))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(profiles, 0o700); err != nil {
		return err
	}
	if _, err := t.ours.check(dir, profiles, w.args...); err != nil {
		return err
	}
	return printPhases(profiles, request)
}
