package redact

import (
	"strings"

	"github.com/misim/misim/internal/lazy"
)

// followers has, for each letter, those that commonly come after it in English words and programmers' names.
// They are 44 % of all pairs, so a random text soon has others.
var followers = [26]string{
	"bcdefgiklmnprstuvwy", "aeilmorsu", "acehiklorstuy", "adegilorsu", "abcdefgijklmnopqrstuvwxy", "aefilorstu",
	"aeghilnorsu", "aeimortu", "abcdefgklmnoprstvxz", "aeou", "aehinsu", "abdeilnostuvy", "abeilmopsu",
	"acdefghiklmnopstuvy", "abcdfgiklmnoprstuvwy", "aehiloprstu", "u", "abcdefgiklmnoprstuvy", "acehiklmopstuwy",
	"acehiloprstuy", "abcdefgilmnoprst", "aeio", "aehinors", "ceipt", "aeimnps", "e",
}

func isLower(c byte) bool { return c >= 'a' && c <= 'z' }

func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }

func isLetter(c byte) bool { return isLower(c) || isUpper(c) }

// mayFollow reports whether two letters of any case are a common pair.
func mayFollow(a, b byte) bool {
	const lowerCase = 'a' - 'A'
	return strings.IndexByte(followers[a|lowerCase-'a'], b|lowerCase) >= 0
}

// surprise says, from 0 to 1, how unlike a name it is that the character at i follows the one before it.
func surprise(text string, i int) float64 {
	switch a, b := text[i-1], text[i]; {
	case !isLetter(a) && !isLetter(b):
		return 0.5
	case !isLetter(a) || !isLetter(b):
		return 1
	case isUpper(b) && i+2 < len(text) && isLower(text[i+1]) && isLower(text[i+2]) &&
		mayFollow(b, text[i+1]) && mayFollow(text[i+1], text[i+2]): // a word begins
		return 0
	case isLower(a) && isUpper(b):
		return 1
	case mayFollow(a, b):
		return 0
	case isUpper(b): // within an acronym
		return 0.5
	}
	return 1
}

// randomness returns the mean surprise of a text, and the number of pairs that it is taken over.
// Short parts between separators, such as "k8s" or "v2", say nothing.
func randomness(text string) (mean float64, pairs int) {
	const short = 4
	sum := 0.0
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '-' || r == '_' }) {
		for i := 1; i < len(part) && len(part) > short; i++ {
			sum, pairs = sum+surprise(part, i), pairs+1
		}
	}
	return sum / float64(max(pairs, 1)), pairs
}

// isRandom reports whether a run of letters and digits looks drawn, as a key or a token does.
// A name's randomness is near 0.1 and that of base64 near 0.65. The longer the run, the surer that is.
func isRandom(text string) bool {
	mean, pairs := randomness(text)
	return pairs >= 11 && mean >= 0.46 || pairs >= 15 && mean >= 0.36 || pairs >= 19 && mean >= 0.3 ||
		pairs >= 27 && mean >= 0.26
}

// isPlain reports whether a text is a word of letters that does not look drawn.
func isPlain(text string) bool {
	mean, _ := randomness(text)
	return mean <= 0.15 && strings.TrimFunc(text, func(r rune) bool { return r < 128 && isLetter(byte(r)) }) == ""
}

var base64Piece = lazy.Regexp(`^[A-Za-z0-9+]+=*$`)

// isPiece reports whether a segment of a path may be a piece of a text in base64.
func isPiece(part string) bool {
	mean, pairs := randomness(part)
	isMixed := part != strings.ToLower(part) && part != strings.ToUpper(part)
	return (mean >= 0.25 || pairs == 0 && isMixed && !isPlain(part)) && base64Piece().MatchString(part)
}
