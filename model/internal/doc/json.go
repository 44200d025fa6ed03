package doc

import (
	"bytes"
	"regexp"

	"github.com/tailscale/hujson"
)

// jsonTree converts in file order, so it can count lines as it goes.
type jsonTree struct {
	file         string
	text         []byte
	offset, line int
}

func parseJSON(file string, text []byte) (*Node, error) {
	if line := tooDeepAt(text); line > 0 {
		return nil, Problems{{File: file, Line: line, Message: errTooDeep.Error()}}
	}
	value, err := hujson.Parse(append(text[:len(text):len(text)], '\n')) // a last comment needs its line end
	if err != nil {
		return nil, err
	}
	t := jsonTree{file: file, text: text, line: 1}
	return t.node(&value, value.StartOffset), nil
}

var comment = regexp.MustCompile(`(?s)^(?://[^\n]*|/\*.*?(?:\*/|$))`)

// tooDeepAt returns the line on which nesting passes MaxDepth, or 0. It comes
// first because the parser recurses without a limit.
func tooDeepAt(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '/':
			i += max(len(comment.Find(text[i:]))-1, 0)
		case '}', ']':
			depth--
		case '{', '[':
			if depth++; depth > MaxDepth {
				return 1 + bytes.Count(text[:i], []byte("\n"))
			}
		}
	}
	return 0
}

func (t *jsonTree) node(v *hujson.Value, offset int) *Node {
	t.line += bytes.Count(t.text[t.offset:offset], []byte("\n"))
	t.offset = offset
	n := &Node{File: t.file, Line: t.line}
	switch v := v.Value.(type) {
	case *hujson.Object:
		n.Kind, n.Items = Map, make([]*Node, len(v.Members))
		for i := range v.Members {
			member := &v.Members[i]
			n.Items[i] = t.node(&member.Value, member.Name.StartOffset)
			name, _ := member.Name.Value.(hujson.Literal)
			n.Items[i].Key = literalText(name)
		}
	case *hujson.Array:
		n.Kind, n.Items = List, make([]*Node, len(v.Elements))
		for i := range v.Elements {
			n.Items[i] = t.node(&v.Elements[i], v.Elements[i].StartOffset)
		}
	case hujson.Literal:
		if v.Kind() != 'n' {
			n.Kind, n.Text = Scalar, literalText(v)
		}
	}
	return n
}

func literalText(l hujson.Literal) string {
	switch {
	case l.Kind() != '"':
		return string(l)
	case bytes.IndexByte(l, '\\') < 0:
		return string(l[1 : len(l)-1])
	}
	return l.String()
}
