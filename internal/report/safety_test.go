package report

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/driftgate/driftgate/internal/gate"
	"github.com/driftgate/driftgate/internal/result"
)

var hostile = []string{"`", "```", "\n```\n", strings.Repeat("`", 300), "~~~", "\r", "\n", " ", "|", `\`, "*", "@evil", "#1evil", "<evil>", "</details>evil<",
	"[evil](x)", "www.evil.test", "\n::error::evil!", " ::add-mask::evil! ", "##[error]evil", "#\u200b#[", "\x1b[2J", "\u009b", "\u202e", "\x00", "]]>", "é", "\n# evil!", " `@evil` ", " `a`@evil`b` ", " (`"}

var (
	ansi    = regexp.MustCompile("\x1b\\[[0-9;]*m")
	obeyed  = regexp.MustCompile(`(?m)^\s*::|##\[|[\x00\r\x1b\x{9b}\x{200b}\x{202e}]`)
	code    = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	escaped = regexp.MustCompile("[@#`]|<evil|<a |<img|<em>|<del>|<h1|evil[!&]")
)

// assertEscaped parses the Markdown, and looks at what is left outside code.
func assertEscaped(t *testing.T, markdown string) {
	t.Helper()
	var page strings.Builder
	must(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown+"\n\nEND\n"), &page))
	outside := code.ReplaceAllString(page.String(), "")
	if at := escaped.FindStringIndex(outside); at != nil {
		t.Fatalf("live text: %q", outside[max(0, at[0]-100):min(len(outside), at[1]+100)])
	}
	if !strings.HasSuffix(outside, "<p>END</p>\n") || strings.Count(outside, "<details>") != strings.Count(outside, "</details>") {
		t.Fatalf("a fence or a fold is left open:\n%s", markdown)
	}
}

func assertSafeInLogs(t *testing.T, r result.Result) {
	t.Helper()
	for _, format := range Formats() {
		for _, verbose := range []bool{false, true} {
			if found := obeyed.FindString(rendered(t, format, r, Options{Verbose: verbose})); found != "" {
				t.Fatalf("%s holds %q", format, found)
			}
		}
	}
}

func TestChartTextStaysText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 60 {
		text := hostile[i%len(hostile)]
		for range random.IntN(6) {
			text += hostile[random.IntN(len(hostile))]
		}
		r := poisoned(t, text)
		assertSafeInLogs(t, r)
		assertEscaped(t, rendered(t, "markdown", r, Options{Verbose: true}))
		assertEscaped(t, Comment(r, MarkdownOptions{AcceptLabel: text}))
		limit := 1 + random.IntN(9000)
		for _, short := range []string{Summary(r, MarkdownOptions{Limit: limit}), Comment(r, MarkdownOptions{Limit: limit})} {
			assertEscaped(t, short)
			if len(short) > limit {
				t.Fatalf("%d bytes under a limit of %d", len(short), limit)
			}
		}
		decoded, err := gate.Open([]byte(rendered(t, "json", r, Options{})))
		must(t, err)
		if diff := cmp.Diff(r, decoded); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestMarkdownDropsTheLeastImportantFirst(t *testing.T) {
	r := pullRequest()
	byImportance := []string{"driftgate failed", "version-rollout", "Restarts", "kept for audits", "api:2"}
	for limit := 20; limit < 3500; limit += 7 {
		text := Summary(r, MarkdownOptions{Limit: limit, RestAt: "the summary"})
		for i, part := range byImportance[1:] {
			if strings.Contains(text, part) && !strings.Contains(text, byImportance[i]) {
				t.Fatalf("at %d bytes, %q stays and %q goes", limit, part, byImportance[i])
			}
		}
		if limit > 400 && !strings.Contains(text, "api:2") && !strings.Contains(text, "The rest is in the summary") {
			t.Fatalf("at %d bytes, nothing says where the rest is", limit)
		}
	}
}

func FuzzSavedResult(f *testing.F) {
	for _, r := range []result.Result{pullRequest(), incomplete()} {
		f.Add([]byte(rendered(f, "json", r, Options{})))
	}
	f.Add([]byte(`{"schema":1,"shard":{"index":1,"count":3},"targets":[{"findings":[{"rule":"drift-stuck","severity":"warning","state":"new"}],"trials":[{"verdict":"stuck"}],"changes":[{}]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := gate.Open(data)
		if err != nil {
			return
		}
		r = gate.Merge(r)
		assertSafeInLogs(t, r)
		for _, short := range []string{Summary(r, MarkdownOptions{Limit: 2000}), Comment(r, MarkdownOptions{Limit: 2000})} {
			assertEscaped(t, short)
			if len(short) > 2000 {
				t.Fatal("over the limit")
			}
		}
	})
}
