package redact

import (
	"strings"
	"unicode"

	"github.com/misim/misim/internal/lazy"
)

var (
	// known are the forms that give themselves away: tokens, keys with their issuer's prefix, UUIDs and addresses.
	known = lazy.Regexp(`(?i)eyj[\w-]{8,}(?:\.[\w=-]*)*|` +
		`\b(?:[sprw]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|shp(?:at|ss)_|dop_v1_|` +
		`hv[sb]\.|ya29\.)[\w.-]{6,}|\b(?:sk-|aiza|npm_|hf_|pypi-|sg\.)[\w.-]{30,}|\b(?:akia|asia)[0-9a-z]{16}\b|` +
		`[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|[\pL\pN_.+%-]+@[\pL\pN_-][\pL\pN_.-]*`)
	run  = lazy.Regexp(`[A-Za-z0-9_+-]+(?:=+$)?`)
	long = lazy.Regexp(`(?i)[0-9a-f]{12,}|\d{9,}`)
)

// maskSegments replaces the codes in the parts of a word between slashes. The very start of a name may be
// one such as "worker-1024", so only what looks secret goes there.
func maskSegments(parts []string, isFirst bool) {
	// Base64 has slashes of its own, so the pieces that are no words are judged together.
	var pieces []string
	for _, part := range parts {
		if isPiece(part) {
			pieces = append(pieces, part)
		}
	}
	areRandom := len(pieces) > 1 && isRandom(strings.Join(pieces, ""))
	before := ""
	for i, part := range parts {
		isValue := isAmong(before, "token tokens key keys apikey api-key api_key secret password session sessions") &&
			len(part) >= 6 && strings.ContainsAny(part, "0123456789")
		if areRandom && isPiece(part) || isValue {
			parts[i] = ID
		} else {
			parts[i] = maskSegment(part, isFirst && i == 0 || before == "HTTP")
		}
		before = part
	}
}

func maskSegment(part string, keepsNumber bool) string {
	const shortest = 3 // as "a@b"
	if len(part) >= shortest {
		part = known().ReplaceAllLiteralString(part, ID)
	}
	key := part[:strings.LastIndexAny(part, "=(")+1]
	value := strings.TrimRight(part[len(key):], ",;)")
	if isID(value) && (!keepsNumber || key != "") {
		part = key + ID + part[len(key)+len(value):]
	}
	return run().ReplaceAllStringFunc(part, maskRun)
}

// maskRun keeps the words before a code, so that "cart-7d9f8c6b5d-x2x4z" and its neighbours stay apart.
func maskRun(text string) string {
	rest := text
	for {
		i := strings.IndexAny(rest, "-_")
		if i < 4 || !isPlain(rest[:i]) {
			break
		}
		rest = rest[i+1:]
	}
	if isRandom(rest) || len(rest) > len(text)/2 && isRandom(text) {
		return text[:len(text)-len(rest)] + ID
	}
	return long().ReplaceAllStringFunc(text, func(code string) string {
		if strings.ContainsAny(code, "0123456789") {
			return ID
		}
		return code
	})
}

// isID reports whether a word is a number, or a code such as "5f3a9c0e", "OLJCESPC7Z" or "order-10293".
func isID(word string) bool {
	var digits, lower, hexadecimal int
	for _, r := range word {
		switch {
		case unicode.IsDigit(r):
			digits++
		case !unicode.IsLetter(r) && r != '-' && r != '_':
			return false
		case unicode.IsLower(r):
			lower++
		}
		if unicode.Is(unicode.ASCII_Hex_Digit, r) {
			hexadecimal++
		}
	}
	isCode := len(word) >= 8 && (hexadecimal == len(word) || lower == 0 && !strings.Contains(word, "_"))
	return digits > 0 && (digits == len(word) || isCode || digits >= 4 && digits*4 >= len(word))
}
