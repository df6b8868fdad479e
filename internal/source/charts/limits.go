package charts

import (
	"time"

	"github.com/driftgate/driftgate/internal/unit"
)

// The limits count a chart together with all its dependencies, unpacked.
const (
	maxChartSize = 100 << 20 // Helm's own limit.
	maxFiles     = 20_000
	maxPathDepth = 64
	maxNesting   = 10

	maxIndexSize    = 200 << 20
	maxDocumentSize = 16 << 20
	maxSchemaRefs   = 50

	answerTimeout   = 30 * time.Second
	downloadTimeout = 2 * time.Minute
)

var (
	errTooLarge  = unit.Invalidf("the chart is larger than the limit of %d MiB, unpacked and with its dependencies; list what it does not need in .helmignore", maxChartSize>>20)
	errTooMany   = unit.Invalidf("the chart has more than the limit of %d files and folders; list what it does not need in .helmignore", maxFiles)
	errTooDeep   = unit.Invalidf("the chart's folders nest deeper than the limit of %d", maxPathDepth)
	errTooNested = unit.Invalidf("the chart's dependencies nest deeper than the limit of %d", maxNesting)
)

// budget is what a chart may still use. One is shared by all its parts, so that nesting multiplies nothing.
type budget struct {
	bytes int64
	files int
}

func newBudget() *budget {
	return &budget{bytes: maxChartSize, files: maxFiles}
}

func (b *budget) spend(size int64) error {
	if size > b.bytes {
		return errTooLarge
	}
	if b.files == 0 {
		return errTooMany
	}
	b.bytes -= size
	b.files--
	return nil
}
