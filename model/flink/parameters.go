package flink

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model/internal/doc"
)

type parameter struct {
	Type string   `json:"type" need:"true" enum:"string,integer,boolean,duration"`
	Min  *int64   `json:"min"`
	Max  *int64   `json:"max"`
	_    doc.Node `key:"default"`
	_    doc.Node `key:"required"`
	_    doc.Node `key:"description"`
}

// parameters are the declarations of a scenario, and the values that they have been given.
type parameters struct {
	*reader
	names    []string
	declared map[string]*doc.Node
	values   map[string]string
}

// parameters reads the declarations. Their values are, by rising rank, the defaults,
// a suite's bindings, the settings, and those of a side of the experiment, if one is named.
func (r *reader) parameters(root *doc.Node, bindings []*doc.Node, side string) *parameters {
	p := &parameters{reader: r, declared: map[string]*doc.Node{}, values: map[string]string{}}
	for _, n := range r.entries(root.Get("parameters")) {
		p.names, p.declared[n.Key] = append(p.names, n.Key), n
		decode[parameter](r, n)
		if n.Get("default").IsSet() {
			p.values[n.Key] = p.canonical(n.Key, n.Get("default"))
		}
	}
	p.bind(bindings)
	r.settings = slices.DeleteFunc(r.settings, func(n *doc.Node) bool {
		if p.declared[n.Key] != nil {
			p.bind([]*doc.Node{n})
		}
		return p.declared[n.Key] != nil
	})
	if side != "" {
		p.bind(r.entries(root.Get("experiment").Get(side)))
	}
	return p
}

// bind gives each parameter the value that is under its name.
func (p *parameters) bind(values []*doc.Node) {
	for _, n := range values {
		if p.declared[n.Key] == nil {
			p.unknown(n, "parameter", n.Key, p.names)
		} else {
			p.values[n.Key] = p.canonical(n.Key, n)
		}
	}
}

// canonical checks a value against its parameter's type, and spells it so that equal values are equal text.
func (p *parameters) canonical(name string, n *doc.Node) string {
	switch spec := decode[parameter](p.reader, p.declared[name]); spec.Type {
	case "integer":
		least, most := int64(math.MinInt64), int64(math.MaxInt64)
		if spec.Min != nil {
			least = *spec.Min
		}
		if spec.Max != nil {
			most = *spec.Max
		}
		value := decode[int64](p.reader, n)
		if value < least {
			p.errorf(n, "%s must be at least %d, found %d", name, least, value)
		} else if value > most {
			p.errorf(n, "%s must be at most %d, found %d", name, most, value)
		}
		return strconv.FormatInt(value, 10)
	case "boolean":
		return strconv.FormatBool(decode[bool](p.reader, n))
	case "duration":
		return fmt.Sprintf("%dms", decode[period](p.reader, n).std().Milliseconds())
	}
	return decode[string](p.reader, n)
}

var reference = lazy.Regexp(`\$\{[A-Za-z_]\w*\}`)

// fill replaces the references below root, and returns the problems with those that it had to leave.
func (p *parameters) fill(root *doc.Node) (left doc.Problems) {
	for _, name := range p.names {
		if _, ok := p.values[name]; !ok {
			message := fmt.Sprintf("the parameter has no value; give it one with --set %s=VALUE", name)
			left = append(left, p.Problem(p.declared[name], message))
		}
	}
	budget := doc.MaxBytes
	var walk func(n *doc.Node)
	walk = func(n *doc.Node) {
		n.Text = reference().ReplaceAllStringFunc(n.Text, func(ref string) string {
			name := ref[2 : len(ref)-1]
			value, ok := p.values[name]
			if p.declared[name] == nil && len(left) < 100 {
				message := fmt.Sprintf("there is no parameter %q%s", name, doc.Suggest(name, p.names))
				left = append(left, p.Problem(n, message))
			}
			budget -= len(value)
			if !ok || budget < 0 {
				return ref
			}
			return value
		})
		for _, item := range n.Items {
			walk(item)
		}
	}
	for _, n := range root.Items {
		if !slices.Contains([]string{"meta", "parameters", "experiment"}, doc.Fold(n.Key)) {
			walk(n)
		}
	}
	if budget < 0 {
		message := fmt.Sprintf("the parameters expand to more than the limit of %d MiB", doc.MaxBytes>>20)
		left = append(left, p.Problem(root, message))
	}
	return left
}
