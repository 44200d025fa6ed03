package main

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/misim/misim/model"
)

// referencePage is where the manual lists every key, from the module's folder.
const referencePage = "docs/reference/keys.md"

const referenceHead = `# File keys

<!-- Written by go generate ./schemas, from the types in model/. -->

Every key of an [architecture](#architecture), an [experiment](#experiment) and a [suite](#suite).
[Simulation](simulation.md) says how they work together. [schemas/](../../schemas) has them as JSON Schemas, along with
those of the results.

| Value | Written as |
|---|---|
| time | Seconds, or text such as ‹"250ms"› or ‹"2m"› |
| share | 0 to 1, or text such as ‹"50%"› |
| threshold | A share, or a percentage if it is above 1 |
| amount | A number or a time. In a demand, a number is work units; elsewhere it is seconds |
| portion | A number of instances, or text such as ‹"25%"› |
| cores | A number of cores, or millicores such as ‹"250m"› |
| size | Megabytes, or text such as ‹"2Gi"›. As in Kubernetes, ‹Gi› is 2^30 bytes and ‹G› or ‹GB› is 10^9 |
| an object | Its keys; or ‹true› for its defaults; or ‹false› for none; or just the value of the key marked ★ |

A key in **bold** is required. Keys match regardless of letter case, ‹_› and ‹-›; names and labels match exactly.
`

var valueWords = map[reflect.Type]string{
	reflect.TypeFor[model.Duration]():  "time",
	reflect.TypeFor[model.Amount]():    "amount",
	reflect.TypeFor[model.Portion]():   "portion",
	reflect.TypeFor[model.Megabytes](): "size",
	reflect.TypeFor[model.Cores]():     "cores",
	reflect.TypeFor[model.Bound]():     "number, time or share",
	reflect.TypeFor[model.Share]():     "share",
	reflect.TypeFor[model.Percent]():   "0 to 100",
	reflect.TypeFor[model.Threshold](): "threshold",
}

// A reference writes a table for each type that it meets.
type reference struct {
	comments comments
	text     bytes.Buffer
	seen     []reflect.Type
}

// renderReference returns the text of the reference page. module is the folder that holds go.mod.
func renderReference(module string) ([]byte, error) {
	r := reference{comments: comments{module: module}}
	r.text.WriteString(strings.NewReplacer("‹", "`", "›", "`").Replace(referenceHead))
	done := 0
	for _, root := range []reflect.Type{
		reflect.TypeFor[model.Architecture](), reflect.TypeFor[model.Experiment](), reflect.TypeFor[model.Suite](),
	} {
		r.link(root)
		for level := "##"; done < len(r.seen); done, level = done+1, "###" {
			t := r.seen[done]
			fmt.Fprintf(&r.text, "\n%s %s\n\n%s\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n", level,
				title(t), r.comments.of(t, nil))
			r.rows(t)
		}
	}
	return r.text.Bytes(), r.comments.err
}

func title(t reflect.Type) string {
	name, _, _ := strings.Cut(t.Name(), "[")
	return strings.ToUpper(name[:1]) + name[1:]
}

func (r *reference) link(t reflect.Type) string {
	if !slices.ContainsFunc(r.seen, func(other reflect.Type) bool { return title(other) == title(t) }) {
		r.seen = append(r.seen, t)
	}
	return fmt.Sprintf("[%s](#%s)", title(t), strings.ToLower(title(t)))
}

func (r *reference) rows(t reflect.Type) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		key := "`" + cmp.Or(field.Tag.Get("key"), name) + "`"
		switch {
		case field.Type == reflect.TypeFor[model.Policy]() && field.Anonymous:
			fmt.Fprintf(&r.text, "| … | | | Every key of %s. |\n", r.link(field.Type))
			continue
		case field.Anonymous:
			r.rows(field.Type)
			continue
		case key == "``" || key == "`-`":
			continue
		case field.Tag.Get("need") != "":
			key = "**" + key + "**"
		}
		if field.Tag.Get("short") != "" {
			key += " ★"
		}
		value, meaning := r.value(field.Type, field.Tag), r.comments.of(t, &field)
		if strings.Contains(t.Name(), "[") {
			value = "a count, or in a fault `io`, `intr`, `no_space`, `hang` or `wrong_byte`"
		}
		if aliases := field.Tag.Get("alias"); aliases != "" {
			meaning += " Also " + codes(aliases) + "."
		}
		fmt.Fprintf(&r.text, "| %s | %s | %s | %s |\n", key, value, field.Tag.Get("default"), meaning)
	}
}

func codes(words string) string { return "`" + strings.ReplaceAll(words, ",", "`, `") + "`" }

func (r *reference) value(t reflect.Type, tag reflect.StructTag) string {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return r.value(t.Elem(), tag)
	case valueWords[t] != "":
		return valueWords[t]
	case tag.Get("enum") != "":
		return codes(tag.Get("enum"))
	case zero.CanInt():
		return "whole number"
	case zero.CanFloat():
		return "number"
	case t.Kind() == reflect.Bool:
		return "`true`, `false`"
	case t.Kind() == reflect.String:
		return "text"
	case t.Kind() == reflect.Slice:
		return "list of " + r.value(t.Elem(), tag)
	case t.Kind() == reflect.Map:
		return "keys with " + r.value(t.Elem(), tag)
	}
	return r.link(t)
}
