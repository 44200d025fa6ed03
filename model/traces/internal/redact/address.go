package redact

import (
	"strings"
	"unicode"

	"github.com/misim/misim/internal/lazy"
)

var (
	// A password that is not escaped may hold any character, so outside the web all before the last "@" goes.
	otherUser = lazy.Regexp(`(?s)://.*@`)
	// On the web a path may hold an "@" too. It is a password's where a colon is followed by no port.
	webUser   = lazy.Regexp(`://(?:[^/?# ]*|[^/?# :\[]*:\d*[^\d/?# ]\S*|:\S*)@`)
	webScheme = lazy.Regexp(`(?i)^(?:[^:]|:[^/])*?\b(?:https?|wss?)://`)
	// bareUser is that of "user:password@tcp(host)/db", and of Oracle's "thin:user/password@host".
	bareUser = lazy.Regexp(`(^| )[\w.%-]*:(?:[^/ ]|/[^/ ])\S*@`)
)

// withoutUser drops the user and password of an address.
func withoutUser(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	// An "@" within the value of a setting ends no user, and the rest of the value would pass for a host.
	for _, match := range setting().FindAllStringIndex(text, -1) {
		before := strings.TrimRightFunc(text[:match[0]], func(r rune) bool { return unicode.IsLetter(r) || r == '_' })
		if before == "" || strings.ContainsAny(before[len(before)-1:], ";?#&, ") {
			return dropUser(before) + text[len(before):]
		}
	}
	return dropUser(text)
}

func dropUser(text string) string {
	switch {
	case webScheme().MatchString(text):
		return webUser().ReplaceAllLiteralString(text, "://")
	case strings.Contains(text, "://"):
		return otherUser().ReplaceAllLiteralString(text, "://")
	}
	return bareUser().ReplaceAllString(text, "$1")
}

var (
	// query is a "?" or a "#" within an address, or before a key. That of "LIMIT ?" or "Users#show" is neither.
	query = lazy.Regexp(`/[^ ?#]*\?|(?:^| )(?:/|[^ ?#]*://)[^ ?#]*#|[?#][\w.%\[\]-]+=|/[^ ?#]*#[a-z_]*[^a-z_ ]`)
	// matrix is the parameters of a path's segment.
	matrix = lazy.Regexp(`(/[^/ ;]*);[^/ ]+`)
)

// withoutParameters drops queries, fragments and matrix parameters. What follows a query may be part of it.
func withoutParameters(text string) string {
	for strings.ContainsAny(text, "?#") {
		match := query().FindStringIndex(text)
		if match == nil {
			break
		}
		text = text[:match[0]+strings.IndexAny(text[match[0]:], "?#")]
	}
	if !strings.Contains(text, ";") || !strings.Contains(text, "/") {
		return text
	}
	if before, _, _ := strings.Cut(text, ";"); strings.Contains(before, "://") && !webScheme().MatchString(text) {
		return before // the settings of a driver
	}
	return matrix().ReplaceAllString(text, "$1")
}

var (
	setting = lazy.Regexp(`(?i)(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|auth\w*|credentials?|sess\w*|sid|` +
		`sig\w*|cookie|user(?: ?id|name)?|uid) ?= ?|(?:password|passwd|secret|api[_-]?key|authorization|cookie): ?|` +
		`token: |--(?:password|token|secret) `)
	placeholder = lazy.Regexp(`^(?:\?|\$\d+|\{id\}|%s|[:@][a-z]\w*)(?:[ ,)]|;? *$)`)
	scheme      = lazy.Regexp(`(?i)\b(bearer|basic) (\S+)`)
)

// withoutSettings drops the value of a key such as "password". Nothing says where that ends, so the rest goes too.
func withoutSettings(text string) string {
	if strings.Contains(text, " ") {
		text = scheme().ReplaceAllStringFunc(text, func(match string) string {
			word, value, _ := strings.Cut(match, " ")
			if isPlain(value) {
				return match
			}
			return word + " " + ID
		})
	}
	if !strings.ContainsAny(text, "=:") && !strings.Contains(text, "--") {
		return text
	}
	for _, match := range setting().FindAllStringIndex(text, -1) {
		if !placeholder().MatchString(text[match[1]:]) {
			return text[:match[1]] + ID
		}
	}
	return text
}
