package mask

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"iter"
	"strings"
	"unicode/utf8"
)

// encoding is a way to spell bytes in a few printable characters.
type encoding struct {
	alphabet [256]bool
	// group is how many characters spell a whole number of bytes, and shortest how many spell the shortest secret.
	group, shortest int
	// decode returns as much as it could read.
	decode func(string) ([]byte, error)
}

const (
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lower  = "abcdefghijklmnopqrstuvwxyz"
	digits = "0123456789"
	// Encoded text is wrapped at this column or later.
	shortestWrap = 60
)

var (
	fromURLSafe = strings.NewReplacer("-", "+", "_", "/")

	encodings = []encoding{
		{alphabetOf(upper + lower + digits + "+/-_"), 4, 6, func(text string) ([]byte, error) {
			return base64.RawStdEncoding.DecodeString(fromURLSafe.Replace(text))
		}},
		{alphabetOf(upper + "234567"), 8, 7, base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString},
		{alphabetOf(digits + "abcdefABCDEF"), 2, 8, hex.DecodeString},
	}
)

func alphabetOf(characters string) (alphabet [256]bool) {
	for _, c := range []byte(characters) {
		alphabet[c] = true
	}
	return alphabet
}

// stretch is one reading of text[start:end].
type stretch struct {
	start, end int
	decoded    string
}

// decodings reads each stretch that could be encoded text at each alignment, since other characters may lead up to it.
func decodings(text string) iter.Seq[stretch] {
	return func(yield func(stretch) bool) {
		for i := range encodings {
			e := &encodings[i]
			for start := 0; start < len(text); start++ {
				if !e.alphabet[text[start]] {
					continue
				}
				encoded, end := e.stretchAt(text, start)
				for skip := 0; skip < e.group && len(encoded)-skip >= e.shortest; skip++ {
					decoded, _ := e.decode(encoded[skip:]) // Only a last, incomplete group can be wrong.
					if !yield(stretch{start, end, string(decoded)}) {
						return
					}
				}
				start = end - 1
			}
		}
	}
}

// stretchAt returns the characters of the encoding from start on, over wrapped lines, and where their padding ends.
func (e *encoding) stretchAt(text string, start int) (encoded string, end int) {
	var wrapped strings.Builder
	for {
		end = start
		for end < len(text) && e.alphabet[text[end]] {
			end++
		}
		if end-start < shortestWrap || !strings.HasPrefix(text[end:], "\n") {
			break
		}
		next := len(text) - len(strings.TrimLeft(text[end+1:], " \t"))
		if next == len(text) || !e.alphabet[text[next]] || startsWithKey(text[next:]) {
			break
		}
		wrapped.WriteString(text[start:end])
		start = next
	}
	return wrapped.String() + text[start:end], len(text) - len(strings.TrimLeft(text[end:], "="))
}

// startsWithKey tells the next entry of a map or a list from the next line of encoded text.
func startsWithKey(text string) bool {
	line, _, _ := strings.Cut(text, "\n")
	return strings.ContainsAny(strings.TrimRight(line, "= "), ":= ")
}

// holdsText reports whether decoded bytes have a printable stretch, which may be escaped or encoded in turn.
func holdsText(decoded string) bool {
	printable := 0
	for _, r := range decoded {
		printable++
		if r == utf8.RuneError || r < ' ' && r != '\n' && r != '\t' {
			printable = 0
		}
		if printable >= shortestFragment {
			return true
		}
	}
	return false
}
