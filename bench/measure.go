package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

// measurement is one whole run, child processes included.
type measurement struct {
	wall, cpu time.Duration
	// megabytes is the peak of all processes together; 0 without /proc.
	megabytes int
	log       string
	result    result.Result
}

func driftgate(args ...string) (measurement, error) {
	self, err := os.Executable()
	if err != nil {
		return measurement{}, err
	}
	isCheck := args[0] == "check"
	if isCheck {
		args = append(args, "--format", "json", "--verbose", "--fail-on", "never")
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(self, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return measurement{}, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	var m measurement
	for tick := time.Tick(250 * time.Millisecond); m.wall == 0; {
		select {
		case err = <-done:
			m.wall = time.Since(started)
		case <-tick:
			m.megabytes = max(m.megabytes, privateKilobytes(strconv.Itoa(cmd.Process.Pid))>>10)
		}
	}
	if err != nil {
		return m, fmt.Errorf("driftgate %s: %w\n%s%s", strings.Join(args, " "), err, &stdout, &stderr)
	}
	m.cpu, m.log = cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), stderr.String()
	if isCheck {
		m.result, err = gate.Open(stdout.Bytes())
	}
	return m, err
}

var anonymousMemory = regexp.MustCompile(`RssAnon:\s+(\d+)`)

// privateKilobytes is the memory of a process and its children, apart from the binary that they share.
func privateKilobytes(pid string) (total int) {
	status, _ := os.ReadFile("/proc/" + pid + "/status") // It may just have ended.
	if match := anonymousMemory.FindSubmatch(status); match != nil {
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

var phaseLine = regexp.MustCompile(`(?m): ([a-z ]+) ([\d.]+) s$`)

// String sums each phase over the jobs, which may have run side by side.
func (m measurement) String() string {
	var names []string
	seconds := map[string]float64{}
	for _, match := range phaseLine.FindAllStringSubmatch(m.log, -1) {
		if !slices.Contains(names, match[1]) {
			names = append(names, match[1])
		}
		value, _ := strconv.ParseFloat(match[2], 64)
		seconds[match[1]] += value
	}
	for i, name := range names {
		names[i] = fmt.Sprintf("%s %.2f", name, seconds[name])
	}
	trials := 0
	for _, t := range m.result.Targets {
		trials += len(t.Trials)
	}
	return fmt.Sprintf("%.1f s, %.1f CPU s, %d MB, %d trials (%s)", m.wall.Seconds(), m.cpu.Seconds(), m.megabytes, trials, strings.Join(names, ", "))
}
