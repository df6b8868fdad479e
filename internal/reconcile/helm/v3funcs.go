package helm

import (
	"sync"
	"sync/atomic"
	"time"
	_ "unsafe" // For go:linkname.

	_ "github.com/Masterminds/sprig/v3" // It defines the table.

	"github.com/driftgate/driftgate/internal/source/render"
)

// sprigFunctions is the table from which Helm takes its template functions. Helm 3 offers no way to replace one.
//
//go:linkname sprigFunctions github.com/Masterminds/sprig/v3.genericMap
var sprigFunctions map[string]any

var (
	v3Input atomic.Pointer[render.Input]
	// The table is written only once, because renders read it without a lock.
	replaceSprigFunctions = sync.OnceFunc(func() {
		sprigFunctions["now"] = func() time.Time { return v3Input.Load().Now() }
		sprigFunctions["keys"] = func(dicts ...map[string]any) []string { return v3Input.Load().Keys(dicts...) }
		sprigFunctions["values"] = func(dict map[string]any) []any { return v3Input.Load().MapValues(dict) }
	})
)

// useV3Funcs gives the input's TemplateFuncs to the Helm 3 renders that follow in this process.
func useV3Funcs(in render.Input) {
	v3Input.Store(&in)
	replaceSprigFunctions()
}
