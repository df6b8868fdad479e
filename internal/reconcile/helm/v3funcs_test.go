package helm

import (
	"fmt"
	"testing"

	chartv3 "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	enginev3 "helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v4/pkg/chart/common"
	chartv4 "helm.sh/helm/v4/pkg/chart/v2"
	enginev4 "helm.sh/helm/v4/pkg/engine"

	"github.com/driftgate/driftgate/internal/source/render"
)

const (
	calls    = `{{ $d := dict "b" 2 "a" 1 "c" 3 }}{{ keys $d }} {{ values $d }} {{ now.UnixNano }}`
	funcsUse = calls + " | {{ tpl `" + calls + "` . }}"
)

func TestBothHelmsUseTheInputsClockAndMapOrderAlsoInTpl(t *testing.T) {
	for _, later := range []bool{false, true, false} {
		in := render.Input{Later: later}
		want := fmt.Sprint("[a b c] [1 2 3] ", in.Now().UnixNano())
		if later {
			want = fmt.Sprint("[c b a] [3 2 1] ", in.Now().UnixNano())
		}
		want += " | " + want

		// Helm 4 comes first, while Sprig's table is still set for the round before.
		got, err := enginev4.Engine{CustomTemplateFuncs: in.TemplateFuncs()}.RenderWithContext(t.Context(), &chartv4.Chart{
			Metadata: &chartv4.Metadata{Name: "web"}, Templates: []*common.File{{Name: "templates/a", Data: []byte(funcsUse)}},
		}, common.Values{})
		if err != nil || got["web/templates/a"] != want {
			t.Errorf("Helm 4: got %q and %v, want %q", got, err, want)
		}

		useV3Funcs(in)
		got, err = enginev3.Render(&chartv3.Chart{
			Metadata: &chartv3.Metadata{Name: "web"}, Templates: []*chartv3.File{{Name: "templates/a", Data: []byte(funcsUse)}},
		}, chartutil.Values{})
		if err != nil || got["web/templates/a"] != want {
			t.Errorf("Helm 3: got %q and %v, want %q", got, err, want)
		}
	}
}
