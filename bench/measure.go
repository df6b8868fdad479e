package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftgate/driftgate/internal/child"
	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

// program is the path of a build of driftgate.
type program string

// measurement is one whole run, child processes included.
type measurement struct {
	wall, cpu time.Duration
	// megabytes is the peak of all processes together; 0 without /proc.
	megabytes int
	result    result.Result
}

// check runs in dir. It leaves CPU profiles in the folder profiles, unless that is empty.
func (p program) check(dir, profiles string, args ...string) (measurement, error) {
	args = slices.Concat([]string{"check", "--format", "json", "--fail-on", "never"}, args)
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(string(p), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = append(os.Environ(), child.ProfileVariable+"="+profiles)
	started := time.Now()
	err := cmd.Start()
	if err != nil {
		return measurement{}, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	var m measurement
	for tick := time.Tick(100 * time.Millisecond); m.wall == 0; {
		select {
		case err = <-done:
			m.wall = time.Since(started)
		case <-tick:
			m.megabytes = max(m.megabytes, privateKilobytes(strconv.Itoa(cmd.Process.Pid))>>10)
		}
	}
	if err != nil {
		return m, fmt.Errorf("%s %s: %w\n%s%s", p, strings.Join(args, " "), err, &stdout, &stderr)
	}
	m.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	m.result, err = gate.Open(stdout.Bytes())
	return m, err
}

var anonymousMemory = regexp.MustCompile(`RssAnon:\s+(\d+)`)

// privateKilobytes is the memory of a process and its children, apart from the binary that they share.
func privateKilobytes(pid string) (total int) {
	status, _ := os.ReadFile("/proc/" + pid + "/status") // It may just have ended.
	match := anonymousMemory.FindSubmatch(status)
	if match != nil {
		total, _ = strconv.Atoi(string(match[1]))
	}
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			total += privateKilobytes(child)
		}
	}
	return total
}

// medianOf takes the median of each figure by itself.
func medianOf(runs []measurement) measurement {
	return measurement{
		wall:      median(runs, func(m measurement) time.Duration { return m.wall }),
		cpu:       median(runs, func(m measurement) time.Duration { return m.cpu }),
		megabytes: median(runs, func(m measurement) int { return m.megabytes }),
		result:    runs[0].result,
	}
}

func median[T cmp.Ordered](runs []measurement, figure func(measurement) T) T {
	var figures []T
	for _, m := range runs {
		figures = append(figures, figure(m))
	}
	slices.Sort(figures)
	return figures[len(figures)/2]
}

func (m measurement) String() string {
	trials := 0
	for _, t := range m.result.Targets {
		trials += len(t.Trials)
	}
	return fmt.Sprintf("%.2f s, %.1f CPU s, %d MB, %d targets, %d trials", m.wall.Seconds(), m.cpu.Seconds(), m.megabytes, len(m.result.Targets), trials)
}
