package kind

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"sigs.k8s.io/kind/pkg/log"
)

// logger gives kind's progress to a writer. kind's own logger is not exported for any writer but standard error.
type logger struct {
	mu sync.Mutex
	// out is nil when nobody listens.
	out io.Writer
}

func (l *logger) Info(message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.out != nil {
		_, _ = fmt.Fprintln(l.out, strings.TrimRight(message, "\n"))
	}
}

// mute keeps an abandoned call into kind from writing after the caller has moved on.
func (l *logger) mute() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out = nil
}

func (l *logger) Infof(format string, args ...any)  { l.Info(fmt.Sprintf(format, args...)) }
func (l *logger) Warn(message string)               { l.Info(message) }
func (l *logger) Warnf(format string, args ...any)  { l.Infof(format, args...) }
func (l *logger) Error(message string)              { l.Info(message) }
func (l *logger) Errorf(format string, args ...any) { l.Infof(format, args...) }
func (l *logger) Enabled() bool                     { return true }

// V drops the debug levels, which print the cluster's bootstrap token.
func (l *logger) V(level log.Level) log.InfoLogger {
	if level > 0 {
		return log.NoopInfoLogger{}
	}
	return l
}
