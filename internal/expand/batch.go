package expand

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/valyala/fasttemplate"

	"github.com/driftgate/driftgate/internal/unit"
)

// Dialect is a template language.
type Dialect int

// The dialects.
const (
	// ArgoPlain is an ApplicationSet's {{name}}, without goTemplate.
	ArgoPlain Dialect = iota
	// ArgoGo is an ApplicationSet's Go template.
	ArgoGo
	// FluxOperator is a ResourceSet's Go template, between << and >>.
	FluxOperator
)

// Batch is texts to fill, each with each input.
type Batch struct {
	Dialect Dialect
	// Options are an ApplicationSet's goTemplateOptions.
	Options []string
	Texts   []string
	Inputs  []Input
}

// Filled is what one text gave with one input.
type Filled struct {
	Text string `json:",omitempty"`
	// Failure is empty unless it failed. It may quote the text and the input.
	Failure string `json:",omitempty"`
	// MissingKey says that it failed for a key that the input lacks.
	MissingKey bool `json:",omitempty"`
	// Varying names the function at which it stopped, because that gives another result each time.
	Varying string `json:",omitempty"`
}

// outputLimit is for a whole batch, which the parent has to hold.
const outputLimit = 64 << 20

var (
	errTooLong = fmt.Errorf("it gives over %d MiB of text: look for a template that builds a huge string", outputLimit>>20)
	// knownOptions are those for which text/template does not panic.
	knownOptions = []string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}
	plainTag     = regexp.MustCompile(`\{\{.*\}\}`)
)

// compiled writes one text for an input.
type compiled func(out io.Writer, input map[string]any) error

func (b Batch) fill() ([][]Filled, error) {
	if b.Dialect == ArgoGo && slices.ContainsFunc(b.Options, func(option string) bool { return !slices.Contains(knownOptions, option) }) {
		return nil, unit.Invalidf("goTemplateOptions takes only %s", strings.Join(knownOptions, ", "))
	}
	programs := make([]compiled, len(b.Texts))
	for i, text := range b.Texts {
		var err error
		programs[i], err = b.compile(text)
		if err != nil {
			programs[i] = func(io.Writer, map[string]any) error { return err }
		}
	}
	results := make([][]Filled, len(b.Inputs))
	room := outputLimit
	for i, input := range b.Inputs {
		// A template can write to its input, and inputs may share parts.
		own := input.Clone()
		for _, program := range programs {
			out := limitedText{room: room}
			err := program(&out, own)
			filled := newFilled(out.text.String(), err)
			room -= len(filled.Text) + len(filled.Failure)
			if errors.Is(err, errTooLong) || room < 0 {
				return nil, unit.Invalid(errTooLong)
			}
			results[i] = append(results[i], filled)
		}
	}
	return results, nil
}

func newFilled(text string, err error) Filled {
	if err == nil {
		return Filled{Text: text}
	}
	varying, _ := errors.AsType[varyingError](err)
	message := err.Error()
	return Filled{
		Failure: message, Varying: string(varying),
		// text/template has no type for these.
		MissingKey: strings.Contains(message, "map has no entry for key") || strings.Contains(message, "can't evaluate field"),
	}
}

func (b Batch) compile(text string) (compiled, error) {
	switch b.Dialect {
	case ArgoGo:
		parsed, err := template.New("").Funcs(argoFunctions()).Option(b.Options...).Parse(text)
		return func(out io.Writer, input map[string]any) error { return parsed.Execute(out, input) }, err
	case FluxOperator:
		var current map[string]any
		inputs := template.FuncMap{"inputs": func() map[string]any { return current }}
		parsed, err := template.New("").Delims("<<", ">>").Funcs(fluxFunctions()).Funcs(inputs).Option("missingkey=error").Parse(text)
		return func(out io.Writer, input map[string]any) error {
			current = input
			return parsed.Execute(out, nil)
		}, err
	default:
		return compilePlain(text)
	}
}

// compilePlain leaves a tag as it is unless the input has text for it.
func compilePlain(text string) (compiled, error) {
	if !plainTag.MatchString(text) {
		return func(out io.Writer, _ map[string]any) error {
			_, err := io.WriteString(out, text)
			return err
		}, nil
	}
	parsed, err := fasttemplate.NewTemplate(text, "{{", "}}")
	if err != nil {
		return nil, errors.New("a {{ is not closed")
	}
	return func(out io.Writer, input map[string]any) error {
		_, err := parsed.ExecuteFunc(out, func(out io.Writer, tag string) (int, error) {
			value, isText := input[strings.TrimSpace(tag)].(string)
			if !isText {
				value = "{{" + tag + "}}"
			}
			return io.WriteString(out, value)
		})
		return err
	}, nil
}

type limitedText struct {
	text strings.Builder
	room int
}

func (l *limitedText) Write(data []byte) (int, error) {
	if l.text.Len()+len(data) > l.room {
		return 0, errTooLong
	}
	return l.text.Write(data)
}
