package span

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/go-faster/jx"

	"github.com/misim/misim/model/internal/doc"
)

// Read adds the spans in a stream of JSON values. Its error is a doc.Problems.
//
// The formats differ in their keys and in what they wrap around a span, and no
// key has two meanings. So one walk reads them all, in one pass and whatever
// their mix: it descends through the wrappers, and an object with an id is a span.
func (s *Set) Read(file string, text io.Reader) error {
	lines := &lineReader{from: bufio.NewReaderSize(text, bufferSize), ended: true}
	r := reader{set: s, json: jx.Decode(lines, bufferSize)}
	var err error
	for err == nil && r.json.Next() != jx.Invalid {
		err = r.value()
	}
	if err == nil && lines.err == nil {
		err = errors.New("expected an object or a list")
	}
	fault, known := errors.AsType[flaw](err)
	switch {
	case lines.err != nil && !errors.Is(lines.err, io.EOF):
		fault = flaw("cannot read it: " + lines.err.Error())
	case err == nil:
		return nil
	case known:
	case lines.err != nil:
		fault = "not valid JSON: the file ends in the middle of a value"
	default:
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		fault = flaw("not valid JSON: " + err.Error())
	}
	return doc.Problems{{File: file, Line: lines.line, Message: string(fault)}}
}

const bufferSize = 64 << 10

// A flaw is something wrong in valid JSON.
type flaw string

func (f flaw) Error() string { return string(f) }

func flawf(format string, key, found []byte) error {
	return flaw(fmt.Sprintf(format, key, found[:min(len(found), 60)]))
}

// A lineReader never hands out more than a line, so that it knows the one that the decoder is on.
type lineReader struct {
	from  *bufio.Reader
	line  int
	ended bool
	err   error // set once the decoder has been told of it
}

func (l *lineReader) Read(p []byte) (int, error) {
	if l.err != nil {
		return 0, l.err
	}
	if len(p) < bufferSize { // the rest of a token that a full buffer has cut
		return l.from.Read(p[:1])
	}
	part, err := l.from.ReadSlice('\n')
	if err != nil && !errors.Is(err, bufio.ErrBufferFull) && (len(part) == 0 || !errors.Is(err, io.EOF)) {
		l.err = err
		return 0, err
	}
	if l.ended {
		l.line++
	}
	l.ended = err == nil
	return copy(p, part), nil
}

type reader struct {
	set   *Set
	json  *jx.Decoder
	depth int
	// The buffers of the last scalar, the last folded key, and the value of the last attribute.
	text, folded, attribute []byte
}

// value reads anything in which there may be spans.
func (r *reader) value() error {
	if r.depth++; r.depth > doc.MaxDepth {
		return flaw(fmt.Sprintf("nested more than the limit of %d levels deep", doc.MaxDepth))
	}
	defer func() { r.depth-- }()
	if r.json.Next() == jx.Object {
		return r.object()
	}
	return r.items(r.value)
}

// A wrapper holds what an object says about the spans inside it.
type wrapper struct {
	service   Name
	processes map[Name]Name
}

func (r *reader) object() error {
	var d draft
	var w wrapper
	first := len(r.set.spans)
	err := r.members(func(key []byte) (err error) {
		folded := r.fold(key)
		switch string(folded) {
		case "data", "result", "trace", "traces", "batches", "resourcespans", "scopespans", "instrumentationlibraryspans", "spans", "hits", "source":
			return r.value()
		case "resource":
			w.service, err = r.service()
			return err
		case "processes":
			w.processes = map[Name]Name{}
			return r.members(func(id []byte) (err error) {
				process := r.set.intern(id)
				w.processes[process], err = r.service()
				return err
			})
		}
		return r.field(&d, key, folded)
	})
	if err != nil {
		return err
	}
	if w.service != 0 || w.processes != nil {
		for i := first; i < len(r.set.spans); i++ {
			s := &r.set.spans[i]
			if service, ok := w.processes[s.Service]; ok {
				s.Service = service
			} else if s.Service == 0 {
				s.Service = w.service
			}
		}
	}
	if d.id == 0 || len(r.set.spans) > first {
		return nil
	}
	return r.add(&d)
}

// members calls visit for each key of an object. Any other value is passed over.
func (r *reader) members(visit func(key []byte) error) error {
	if r.json.Next() != jx.Object {
		return r.json.Skip()
	}
	return r.json.ObjBytes(func(_ *jx.Decoder, key []byte) error { return visit(key) })
}

// items calls visit for each item of a list. Any other value is passed over.
func (r *reader) items(visit func() error) error {
	if r.json.Next() != jx.Array {
		return r.json.Skip()
	}
	return r.json.Arr(func(*jx.Decoder) error { return visit() })
}

// scalar returns the text of a string, a number or a boolean, and none for anything else. It lasts until the next call.
func (r *reader) scalar() (text []byte, err error) {
	switch r.json.Next() {
	case jx.String:
		r.text, err = r.json.StrAppend(r.text[:0])
	case jx.Number, jx.Bool:
		r.text, err = r.json.RawAppend(r.text[:0])
	default:
		return nil, r.json.Skip()
	}
	return r.text, err
}

// fold is doc.Fold without its allocation. The result lasts until the next call.
func (r *reader) fold(key []byte) []byte {
	r.folded = append(r.folded[:0], key...)
	folded, n := r.folded, 0
	for _, c := range folded {
		if c-'A' < 26 {
			c += 'a' - 'A'
		}
		if folded[n] = c; c != '_' && c != '-' && c != ' ' {
			n++
		}
	}
	return folded[:n]
}
