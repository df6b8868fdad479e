package coverage

// Span is a range of bytes in a template.
type Span struct{ Start, End int }

// ParseTemplate reads one file apart from its chart, so its blocks cannot be told from each other.
func ParseTemplate(file, text string) *Template {
	return newTemplate(file, text, func() Block { return 0 })
}

// Text returns the file's contents.
func (t *Template) Text() string { return t.text }

// Actions returns where the text has {{ ... }}, braces included, in order.
func (t *Template) Actions() []Span {
	if t.Trees == nil {
		return nil
	}
	var spans []Span
	for _, a := range scan(t.text) {
		spans = append(spans, Span{a.start, a.end})
	}
	return spans
}
