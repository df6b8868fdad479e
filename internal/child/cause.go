package child

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	fatalPrefix = "fatal error:"
	// longestLine bounds what is kept of a line, and keptLines how many are.
	longestLine = 1000
	keptLines   = 3
)

var (
	// safeLine is what Fatal or the Go runtime writes. Any other line may quote a Secret.
	safeLine = regexp.MustCompile(`^(` + fatalPrefix + `|panic: runtime error:|runtime: (out of memory|failed to create)|runtime/cgo: |SIG[A-Z]+: )`)
	// klogFatal is kept without its message.
	klogFatal = regexp.MustCompile(`^F\d{4} [\d:.]+ +\d+ ([\w-]+\.go:\d+)\]`)
	// frame is a function in a stack trace, outside the standard library.
	frame = regexp.MustCompile(`^([\w-]+\.[\w.-]+/[\w./%-]+(\(\*?\w+\)[\w.]+)?)(\[\.\.\.\])?\(`)
)

// Fatal tells the parent why this child ends, and returns the exit code. The error must hold no Secret.
func Fatal(err error) int {
	_, _ = fmt.Fprintln(os.Stderr, fatalPrefix, strings.Join(strings.Fields(err.Error()), " ")) // There is no other way to tell.
	return 1
}

// crashLog keeps the lines of standard error that explain a crash.
type crashLog struct {
	mu sync.Mutex
	// partial is the line being written: a write may end anywhere.
	partial string
	lines   []string
	// panicked is set once a stack trace is to come, and function is its first frame.
	panicked bool
	function string
}

func (c *crashLog) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for piece := range strings.Lines(string(text)) {
		c.partial += piece[:min(len(piece), longestLine-len(c.partial))]
		if strings.HasSuffix(piece, "\n") {
			c.endLine()
		}
	}
	return len(text), nil
}

func (c *crashLog) endLine() {
	line := strings.TrimRight(c.partial, "\r\n")
	c.partial = ""
	isPanic := strings.HasPrefix(line, "panic:")
	c.panicked = c.panicked || isPanic
	switch {
	case safeLine.MatchString(line):
		c.keep(line)
	case isPanic:
		c.keep("panic")
	case klogFatal.MatchString(line):
		c.keep(fatalPrefix + " at " + klogFatal.FindStringSubmatch(line)[1])
	case c.panicked && frame.MatchString(line):
		c.function = cmp.Or(c.function, frame.FindStringSubmatch(line)[1])
	}
}

func (c *crashLog) keep(line string) {
	if !slices.Contains(c.lines, line) {
		c.lines = append(c.lines, line)
	}
	c.lines = c.lines[max(0, len(c.lines)-keptLines):]
}

// cause is empty if the child gave none.
func (c *crashLog) cause() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLine()
	if c.function != "" {
		return strings.Join(c.lines, "; ") + " in " + c.function
	}
	return strings.Join(c.lines, "; ")
}
