package resilience4j

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model/internal/doc"
)

// A Sheet is one document of a Spring configuration, flattened: each item has its whole key, with dots.
type Sheet []*doc.Node

var (
	// filtered is a value that Maven fills in, which is not valid YAML until then.
	filtered = lazy.Regexp(`(?m)(:[ \t]+)@[\w.-]+@`)
	// setting is a line of a properties file, with those that continue it.
	setting   = lazy.Regexp(`(?s)^((?:\\.|[^\\=:\s])*)\s*[=:]?\s*(.*)$`)
	unescaped = strings.NewReplacer(`\\`, `\`, `\`, ``)
)

// ParseYAML returns the documents of a file, and none if it is not YAML.
func ParseYAML(file string, data []byte) (sheets []Sheet) {
	documents, _ := doc.ParseAll(file, filtered().ReplaceAll(data, []byte("${1}unknown")))
	for _, document := range documents {
		sheets = append(sheets, flatten(nil, document, ""))
	}
	return sheets
}

func flatten(sheet Sheet, n *doc.Node, key string) Sheet {
	if n.Kind != doc.Map || len(n.Items) == 0 {
		leaf := *n
		leaf.Key = key
		return append(sheet, &leaf)
	}
	for _, item := range n.Items {
		sheet = flatten(sheet, item, strings.TrimPrefix(key+"."+item.Key, "."))
	}
	return sheet
}

// ParseProperties returns the documents of a properties file, which "#---" separates.
func ParseProperties(file string, data []byte) []Sheet {
	text, _ := io.ReadAll(doc.Text(bytes.NewReader(data))) // what cannot be decoded holds no key of interest
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")
	sheets := []Sheet{nil}
	for i := 0; i < len(lines); i++ {
		line, number := strings.TrimSpace(lines[i]), i+1
		if line == "#---" || line == "!---" {
			sheets = append(sheets, nil)
		}
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		for i+1 < len(lines) && (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 {
			i++
			line = line[:len(line)-1] + strings.TrimSpace(lines[i])
		}
		parts := setting().FindStringSubmatch(line)
		sheets[len(sheets)-1] = append(sheets[len(sheets)-1], &doc.Node{
			Kind: doc.Scalar, Key: unescaped.Replace(parts[1]), Text: unescaped.Replace(parts[2]),
			File: file, Line: number,
		})
	}
	return sheets
}

// get returns the last value under any of the keys, or nil.
func (s Sheet) get(keys ...string) (found *doc.Node) {
	for _, n := range s {
		for _, key := range keys {
			if n.HasKey(key) {
				found = n
			}
		}
	}
	return found
}

// segments splits a key at its dots, but for those within brackets.
var segments = lazy.Regexp(`\[([^\]]*)\]|([^.\[]+)`)

func split(key string) (parts []string) {
	for _, m := range segments().FindAllStringSubmatch(key, -1) {
		parts = append(parts, m[1]+m[2])
	}
	return parts
}

var (
	simpleTime = lazy.Regexp(`^\+?(\d+)(ns|us|ms|s|m|h|d|)$`)
	isoTime    = lazy.Regexp(`^p(?:(\d+)d)?(?:t((?:[\d.]+[hms])+))?$`)
)

// seconds reads a duration as Spring does: "500ms", "PT0.5S", or a number of milliseconds.
func seconds(text string) (float64, bool) {
	const day = 24 * 60 * 60
	text = strings.ToLower(text)
	days := ""
	if m := isoTime().FindStringSubmatch(text); m != nil && text != "p" {
		days, text = m[1], "0s"+m[2]
	} else if m := simpleTime().FindStringSubmatch(text); m == nil {
		return 0, false
	} else if m[2] == "d" {
		days, text = m[1], "0s"
	} else if m[2] == "" {
		text += "ms"
	}
	whole, _ := strconv.Atoi(days)
	d, err := time.ParseDuration(text)
	return float64(whole)*day + d.Seconds(), err == nil
}
