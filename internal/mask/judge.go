package mask

import (
	"regexp"
	"strings"
)

var (
	// keyword is a switch, or a placeholder that is also the name of many a field.
	keyword = regexp.MustCompile(`^(?:(?i:true|false|null|none)|<nil>|name|value|password|secret|token)$`)

	wordStart     = regexp.MustCompile(`([a-z\d])([A-Z])`)
	credentialKey = regexp.MustCompile(`(?:passwords?|passwd|passphrase|secret|tokens?|credentials?|webhook(?:_url)?|(?:^|_)(?:pass|pwd?|pin|salt)|` +
		`(?:api|app|secret|access|private|encryption|signing|license|master|account|auth|routing|service)_?key)$`)
	// namingKey looks like a credential's, and names where one is kept or a request goes.
	namingKey   = regexp.MustCompile(`^existing|(?:pull|tls)_?secret$|proxy_pass$`)
	addressKey  = regexp.MustCompile(`(?:^|_)(?:host(?:name)?s?|domains?|servers?|address(?:es)?|addr|endpoints?|registry|repository|image|tag|digest|version)$`)
	ordinaryKey = regexp.MustCompile(`(?:^|_)(?:(?:user|full|db)?names?|name_override|fullname_override|namespaces?|app|instance|component|team|cluster|` +
		`env|environment|region|zone|users?|database|db|schema|bucket|level|format|(?:ssl)?mode|type|kind|class|driver|provider|scheme|protocol|policy|` +
		`path|dir|file|timezone|labels?|receiver|channel|group_by)$`)
	portKey = regexp.MustCompile(`port(?:_number)?$`)

	port     = regexp.MustCompile(`^\d{1,5}$`)
	quantity = regexp.MustCompile(`^(?:-?\d{1,5}(?:\.\d{1,3})?(?:%|[kKMGT]i?B?)?|(?:\d{1,5}(?:ms|[smhdwy]))+|v?\d{1,3}(?:\.\d{1,3}){2,3}(?:[:/]\d{1,5})?)$`)
	address  = regexp.MustCompile(`^(?:[a-z][a-z+]*://[a-z\d.-]+|(?:[a-z\d-]+\.)+(?:com|org|net|io|dev|cloud|local|svc|internal|invalid|test|example))` +
		`(?::\d{1,5})?(?:/(?:[a-z.-]{0,15}|v\d))*$`)
	filePath = regexp.MustCompile(`^(?:/[a-z.][a-z\d._-]*){2,}/?$`)
	name     = regexp.MustCompile(`^[\w./:#*-]+(?:@sha256:[a-f\d]+)?$`)
)

// snake spells a key, such as adminPassword, ADMIN_PASSWORD or admin-password, in one way.
func snake(key string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("-./", r) {
			return '_'
		}
		return r
	}, strings.ToLower(wordStart.ReplaceAllString(key, "${1}_$2")))
}

// CredentialKey reports whether a key says that its value is a password, a token or the like.
func CredentialKey(key string) bool {
	key = snake(key)
	return credentialKey.MatchString(key) && !namingKey.MatchString(key)
}

// Port reports whether a setting is a port number, which is no secret even as a key of a Secret.
func Port(key, value string) bool { return port.MatchString(value) && portKey.MatchString(snake(key)) }

// Ordinary reports whether a setting is plainly no secret: a switch, a quantity, an address, or a name under a key that asks for one.
func Ordinary(key, value string) bool {
	switch {
	case keyword.MatchString(value):
		return true
	case CredentialKey(key):
		return false
	case quantity.MatchString(value), address.MatchString(value):
		return true
	case addressKey.MatchString(snake(key)) && value == strings.ToLower(value):
		return name.MatchString(value) // Digests and the host names of cloud services look random.
	case Random(value):
		return false
	}
	return filePath.MatchString(value) || ordinaryKey.MatchString(snake(key)) && name.MatchString(value)
}

// Random reports whether text has a word that looks generated: one that keeps changing
// between letters and digits, or from small to capital letters.
func Random(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !strings.ContainsRune(upper+lower+digits, r) }) {
		digitChanges, caseChanges := 0, 0
		for i := 1; i < len(word); i++ {
			switch {
			case isDigit(word[i-1]) != isDigit(word[i]):
				digitChanges++
			case isLower(word[i-1]) && isUpper(word[i]):
				caseChanges++
			}
		}
		if len(word) >= 6 && digitChanges >= 3 || len(word) >= shortestStart && 4*(digitChanges+caseChanges) >= len(word) {
			return true
		}
	}
	return false
}
