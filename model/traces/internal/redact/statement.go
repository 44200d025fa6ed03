package redact

import (
	"slices"
	"strings"

	"github.com/misim/misim/internal/lazy"
)

const (
	// keyCommands are those of Redis and Memcached whose names mean nothing else.
	keyCommands = "blpop brpop decr decrby del evalsha expireat getdel getex getrange getset hdel hexists hget " +
		"hgetall hincrby hkeys hlen hmget hmset hscan hset hsetnx hvals incr incrby lindex llen lpop lpush lrange " +
		"lrem lset ltrim mget mset msetnx pexpire pfadd psetex pttl rpop rpush sadd scard setex setnx " +
		"setrange sismember smembers spop srem sscan ttl xack xadd xrange xread xreadgroup zadd zcard " +
		"zcount zincrby zrange zrangebyscore zrank zrem zrevrange zscan zscore"
	// wordCommands are words too, as in "set cookie" or "publish orders".
	wordCommands = "acl append auth config echo eval exists expire get hello keys migrate persist publish rename " +
		"restore scan set subscribe unlink watch"
)

func isAmong(word, list string) bool {
	return word != "" && strings.Contains(" "+list+" ", " "+strings.ToLower(word)+" ")
}

// withoutArguments drops the keys and values of a command to a key-value store.
func withoutArguments(text string) string {
	prefix := ""
	command, rest, _ := strings.Cut(text, " ")
	if isAmong(strings.TrimSuffix(command, ":"), "redis valkey memcached cache") {
		prefix = command + " "
		command, rest, _ = strings.Cut(rest, " ")
	}
	if rest != "" && (isAmong(command, keyCommands) || isAmong(command, wordCommands) && areArguments(command, rest)) {
		return prefix + command + " " + ID
	}
	return text
}

// areArguments tells what follows a command from the rest of a sentence, a route or a topic.
// Zipkin puts all names in lower case, so that capitals cannot be relied on.
func areArguments(command, rest string) bool {
	words := strings.Fields(rest)
	switch isCapital := command == strings.ToUpper(command); {
	case isAmong(command, "get"):
		return strings.Contains(words[0], ":") && !strings.Contains(words[0], "/") || strings.Contains(words[0], "::")
	case isAmong(command, "publish subscribe") && len(words) == 1:
		return false
	case isCapital:
		return true
	}
	return slices.ContainsFunc(words, func(word string) bool { return strings.ContainsAny(word, "0123456789:!$@") })
}

var (
	// quoted also takes a value whose end was cut off. Its first group is a name in quotes where SQL expects a name.
	quoted = lazy.Regexp(`(?i)((?:\b(?:from|into|update|join|table) |\.)"\w+"|"[\w$]+" ?[.:=])|` +
		`(?:'(?:[^'\\]|\\.)*(?:'|\\?$))+|(?:"(?:[^"\\]|\\.)*(?:"|\\?$))+|\$[a-z_]*\$.*`)
	statement = lazy.Regexp(`(?i)^\(?(?:select|insert|update|delete|merge|upsert|replace|call|exec|with) .*[=<>(,]`)
	number    = lazy.Regexp(`(?i)([ =<>(,+*-])(?:0x[0-9a-f]+|\d+(?:\.\d+)?)\b`)
	comment   = lazy.Regexp(`/\*.*?(?:\*/|$)| -- .*`)
)

// withoutLiterals replaces quoted values, and the numbers of a database's statement.
func withoutLiterals(text string) string {
	if strings.ContainsAny(text, `'"$`) {
		text = quoted().ReplaceAllStringFunc(text, func(match string) string {
			if quoted().FindStringSubmatch(match)[1] != "" {
				return match
			}
			return ID
		})
	}
	if statement().MatchString(text) && !strings.HasPrefix(strings.ToLower(text), "delete /") {
		text = number().ReplaceAllString(Tidy(comment().ReplaceAllLiteralString(text, "")), "${1}"+ID)
	}
	return text
}
