package doc

import (
	"fmt"
	"reflect"
	"slices"
)

// Tolerance says what becomes of keys that a struct does not have.
type Tolerance uint8

// The tolerances, from the strictest.
const (
	RefuseUnknown  Tolerance = iota // all are errors
	RefuseNearMiss                  // a likely misspelling is an error, the rest are warnings
	WarnUnknown                     // all are warnings
	IgnoreUnknown                   // for formats of which only a part is read
)

// Normalize rewrites n into the one form that Decode expects for type t: keys in
// their own spelling, short forms written out, unknown keys logged and removed.
func (l *Log) Normalize(n *Node, t reflect.Type, tolerance Tolerance) {
	optional := t.Kind() == reflect.Pointer
	t = Bare(t)
	if !n.IsSet() || t == reflect.TypeFor[Node]() {
		return
	}
	word := ""
	if n.Kind == Scalar && (optional || t.Kind() == reflect.Struct) {
		word = Fold(n.Text)
	}
	switch kind := t.Kind(); {
	case optional && kind != reflect.String && n.Kind == Scalar && (word == "" || word == "none"),
		optional && kind == reflect.Struct && word == "false":
		n.Kind, n.Text = Null, ""
	case n.Kind == Scalar && ReadsText(t):
	case kind == reflect.Slice:
		if n.Kind != List {
			only := *n
			n.Kind, n.Text, n.Items = List, "", []*Node{&only}
		}
		for _, item := range n.Items {
			l.Normalize(item, t.Elem(), tolerance)
		}
	case kind == reflect.Map && n.Kind == Map:
		for _, item := range n.Items {
			l.Normalize(item, t.Elem(), tolerance)
		}
	case kind == reflect.Struct:
		shape := ShapeOf(t)
		if optional && word == "true" {
			n.Kind, n.Text = Map, ""
		} else if n.Kind != Map && shape.Short != nil {
			value := *n
			n.Kind, n.Text, n.Items = Map, "", nil
			n.Put(shape.Short.Key, &value)
		}
		if n.Kind == Map {
			l.normalizeKeys(n, shape, tolerance)
		}
	}
}

func (l *Log) normalizeKeys(n *Node, shape *Shape, tolerance Tolerance) {
	kept := make([]*Node, 0, len(n.Items))
	for _, item := range n.Items {
		f := shape.Field(item.Key)
		if f == nil {
			l.unknownKey(item, shape, tolerance)
			continue
		}
		l.Normalize(item, f.Type, tolerance)
		i := slices.IndexFunc(kept, func(o *Node) bool { return o.Key == f.Key })
		switch {
		case i < 0:
			item.Key = f.Key
			kept = append(kept, item)
		case f.Type.Kind() == reflect.Slice: // a list under two spellings, either of which may be null
			kept[i].Kind, kept[i].Items = List, append(kept[i].Items, item.Items...)
		case item.Kind != Scalar || item.Text != kept[i].Text:
			l.Error(item, fmt.Sprintf("%q is given twice; the first is on line %d", f.Key, kept[i].Line))
		}
	}
	n.Items = kept
}

func (l *Log) unknownKey(item *Node, shape *Shape, tolerance Tolerance) {
	if tolerance == IgnoreUnknown || item.Key == "$schema" {
		return
	}
	message, key := fmt.Sprintf("unknown key %.100q", item.Key), Fold(item.Key)
	// A file may have millions of unknown keys, so only spellings of nearly the same length are compared.
	candidates := slices.DeleteFunc(slices.Clone(shape.folded), func(s string) bool { return max(len(s)-len(key), len(key)-len(s)) > 2 })
	nearest, edits := Nearest(key, candidates)
	nearMiss := isNearMiss(key, nearest, edits)
	if nearMiss {
		message += fmt.Sprintf("; did you mean %q?", shape.Field(nearest).Key)
	}
	switch {
	case tolerance == RefuseUnknown, tolerance == RefuseNearMiss && nearMiss:
		l.Error(item, message)
	case nearMiss:
		l.Warn(item, message+" It is ignored")
	default:
		l.Warn(item, message+" is ignored")
	}
}

// isNearMiss allows one slip in a short key and two in a long one. Two swapped letters are one slip.
func isNearMiss(key, known string, edits int) bool {
	a, b := []byte(key), []byte(known)
	slices.Sort(a)
	slices.Sort(b)
	switch {
	case known == "":
		return false
	case edits == 2:
		return len(known) > 6 || slices.Equal(a, b)
	}
	return edits == 1 && len(known) > 2
}
