package mtl

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/misim/misim/internal/lazy"
	"github.com/misim/misim/model/internal/doc"
)

// An operator says what a formula is.
type operator uint8

const (
	atom     operator = iota // text in round brackets
	constant                 // true, false or a number
	comparison
	not
	always
	eventually
	next
	past
	// The infix operators, from the loosest to the tightest, in MiSim's order.
	or
	and
	implies
	bothWays
	until
)

// spellings has the ways to write each operator. Letters may be in either case.
var spellings = [...][]string{
	comparison: {"==", "!=", "<=", ">=", "=", "≠", "<", ">", "≤", "≥"},
	not:        {"!", "¬"},
	always:     {"G", "☐", "□"},
	eventually: {"F", "◇", "◊"},
	next:       {"X", "○"},
	past:       {"H", "P", "N", "◁"},
	or:         {"|", "∨"},
	and:        {"&", "∧"},
	implies:    {"->", "=>", "→"},
	bothWays:   {"<->", "↔"},
	until:      {"U", "R", "W", "S", "B"},
}

// A formula is a line, or a part of one, as it is written.
type formula struct {
	operator operator
	text     string // an atom's or a constant's, or the operator's spelling
	bound    window // of a temporal operator
	operands []*formula
}

// size returns the number of its operators and values.
func (f *formula) size() int {
	n := 1
	for _, operand := range f.operands {
		n += operand.size()
	}
	return n
}

// A parser reads one line.
type parser struct {
	line, rest string
	depth      int
}

func parse(line string) (*formula, error) {
	p := &parser{line: line, rest: line}
	f, err := p.infix(or)
	if err == nil && strings.TrimSpace(p.rest) != "" {
		err = p.expected("an operator or the end of the line")
	}
	return f, err
}

func (p *parser) expected(what string) error {
	p.skipSpace()
	if p.rest == "" {
		return fmt.Errorf("expected %s at the end of the line", what)
	}
	column := 1 + utf8.RuneCountInString(p.line[:len(p.line)-len(p.rest)])
	return fmt.Errorf("expected %s in column %d, found %.20q", what, column, p.rest)
}

func (p *parser) skipSpace() { p.rest = strings.TrimLeft(p.rest, " \t\u00a0") }

// peek returns the first of some words that comes next, or "".
func (p *parser) peek(words ...string) string {
	p.skipSpace()
	for _, word := range words {
		if len(p.rest) >= len(word) && strings.EqualFold(p.rest[:len(word)], word) {
			return word
		}
	}
	return ""
}

// take is peek, and moves past the word.
func (p *parser) take(words ...string) string {
	word := p.peek(words...)
	p.rest = p.rest[len(word):]
	return word
}

// infix reads a formula whose infix operators are op or tighter ones. Each groups to the right.
func (p *parser) infix(op operator) (*formula, error) {
	if op > until {
		return p.operand()
	}
	left, err := p.infix(op + 1)
	if err != nil || p.peek(spellings[op]...) == "" {
		return left, err
	}
	return p.operation(op, op, left)
}

// operation reads an operator, its bound, and an operand whose infix operators are loosest or tighter ones.
func (p *parser) operation(op, loosest operator, left ...*formula) (*formula, error) {
	f := &formula{operator: op, text: p.take(spellings[op]...), bound: unbounded}
	if isTemporal := always <= op && op <= past || op == until; isTemporal && p.take("[") != "" {
		text, rest, isClosed := strings.Cut(p.rest, "]")
		if !isClosed {
			return nil, fmt.Errorf(`the bound of %q has no "]"`, f.text)
		}
		var err error
		if f.bound, err = parseWindow(text); err != nil {
			return nil, err
		}
		p.rest = rest
	}
	right, err := p.nested(loosest)
	f.operands = append(f.operands, left...)
	f.operands = append(f.operands, right)
	return f, err
}

func (p *parser) nested(loosest operator) (*formula, error) {
	if p.depth == doc.MaxDepth {
		return nil, fmt.Errorf("the formula is nested deeper than the limit of %d operators and brackets", doc.MaxDepth)
	}
	p.depth++
	f, err := p.infix(loosest)
	p.depth--
	return f, err
}

var bareWord = lazy.Regexp(`^[\pL_][\pL_.-]{3,}`)

func (p *parser) operand() (*formula, error) {
	if f := p.value(); f != nil {
		if p.peek("=>", "<->") != "" || p.take(spellings[comparison]...) == "" {
			return f, nil
		}
		if p.value() == nil {
			return nil, p.expected("a value to compare with")
		}
		return &formula{operator: comparison}, nil
	}
	if p.take("(") != "" {
		f, err := p.nested(or)
		if err == nil && p.take(")") == "" {
			err = p.expected(`an operator or ")"`)
		}
		return f, err
	}
	if bareWord().MatchString(p.rest) {
		return nil, p.expected(`an atom in round brackets, such as "(kill[db,1])",`)
	}
	for op := not; op <= past; op++ {
		if p.peek(spellings[op]...) != "" {
			return p.operation(op, or) // a prefix takes everything to its right
		}
	}
	return nil, p.expected("a formula")
}

var (
	atomText     = lazy.Regexp(`^\(([^()]*)\)`)
	constantText = lazy.Regexp(`^(?i:true|false|-?\d+(\.\d+)?)`)
)

// value reads an atom or a constant, or returns nil.
func (p *parser) value() *formula {
	p.skipSpace()
	if match := atomText().FindStringSubmatch(p.rest); match != nil {
		p.rest = p.rest[len(match[0]):]
		f := &formula{operator: atom, text: strings.TrimSpace(match[1])}
		if strings.EqualFold(f.text, "true") {
			f.operator = constant
		}
		return f
	}
	if text := constantText().FindString(p.rest); text != "" {
		p.rest = p.rest[len(text):]
		return &formula{operator: constant, text: text}
	}
	return nil
}
