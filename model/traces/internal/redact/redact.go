// Package redact takes out of a name what may be secret or personal, or differs from request to request.
package redact

import (
	"net/url"
	"strings"
	"unicode"

	"github.com/misim/misim/internal/lazy"
)

// ID stands for a value that has been taken out.
const ID = "{id}"

// Name returns what may be shown of any text that comes from a trace.
func Name(text string) string {
	const longest, encodings = 120, 3
	letters := []rune(clean(Tidy(text), encodings))
	return strings.TrimSpace(string(letters[:min(len(letters), longest)]))
}

// Tidy returns a text as valid UTF-8, with single spaces for its blanks and control characters.
func Tidy(text string) string {
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), isBlank), " ")
}

// clean goes from the outside in: a password may hold a quote, and a quoted value anything.
// It looks through as many layers of percent-encoding as it is given.
func clean(text string, encodings int) string {
	text = withoutLiterals(withoutUser(withoutArguments(text)))
	words := strings.Split(withoutSettings(withoutParameters(text)), " ")
	for i, word := range words {
		parts := strings.Split(word, "/")
		for j, part := range parts {
			if hidesValue(part, encodings) {
				parts[j] = ID
			}
		}
		maskSegments(parts, i == 0)
		words[i] = strings.Join(parts, "/")
	}
	return strings.Join(words, " ")
}

var escape = lazy.Regexp(`%[0-9a-fA-F]{2}`)

// hidesValue reports whether a part of a path has something to take out once it is decoded.
func hidesValue(part string, encodings int) bool {
	if !strings.Contains(part, "%") || !escape().MatchString(part) {
		return false
	}
	decoded := escape().ReplaceAllStringFunc(part, func(code string) string {
		letter, err := url.PathUnescape(code)
		if err != nil {
			return code
		}
		return letter
	})
	decoded = "/" + Tidy(decoded)
	return encodings == 0 || clean(decoded, encodings-1) != decoded
}
