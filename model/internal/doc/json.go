package doc

import (
	"bytes"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonTree converts in file order, so it can count lines as it goes.
type jsonTree struct {
	file         string
	text         string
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
	t, root := jsonTree{file: file, text: string(text), line: 1}, new(Node)
	t.fill(root, &value, value.StartOffset)
	return root, nil
}

// commentLength returns the length of the comment at the start of text, or 0. One that never ends takes all of it.
func commentLength(text []byte) int {
	end := "\n"
	if bytes.HasPrefix(text, []byte("/*")) {
		end = "*/"
	} else if !bytes.HasPrefix(text, []byte("//")) {
		return 0
	}
	_, after, _ := bytes.Cut(text[2:], []byte(end))
	return len(text) - len(after)
}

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
			i += max(commentLength(text[i:])-1, 0)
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

// fill makes n the value v, on the line of the given offset.
func (t *jsonTree) fill(n *Node, v *hujson.Value, offset int) {
	t.line += strings.Count(t.text[t.offset:offset], "\n")
	t.offset, n.File, n.Line = offset, t.file, t.line
	switch value := v.Value.(type) {
	case *hujson.Object:
		n.Kind = Map
		n.makeItems(len(value.Members))
		for i, item := range n.Items {
			member := &value.Members[i]
			item.Key = t.literal(&member.Name)
			t.fill(item, &member.Value, member.Name.StartOffset)
		}
	case *hujson.Array:
		n.Kind = List
		n.makeItems(len(value.Elements))
		for i, item := range n.Items {
			t.fill(item, &value.Elements[i], value.Elements[i].StartOffset)
		}
	case hujson.Literal:
		if value.Kind() != 'n' {
			n.Kind, n.Text = Scalar, t.literal(v)
		}
	}
}

func (t *jsonTree) literal(v *hujson.Value) string {
	switch text := t.text[v.StartOffset:v.EndOffset]; {
	case text[0] != '"':
		return text
	case !strings.Contains(text, `\`):
		return text[1 : len(text)-1]
	default:
		return hujson.Literal(text).String()
	}
}
