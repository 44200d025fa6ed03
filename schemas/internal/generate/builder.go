package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/misim/misim/model"
	"github.com/misim/misim/sim/record"
)

type schema struct {
	Draft       string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     json.Number        `json:"minimum,omitempty"`
	Above       json.Number        `json:"exclusiveMinimum,omitempty"`
	Maximum     json.Number        `json:"maximum,omitempty"`
	Default     json.RawMessage    `json:"default,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	MinItems    json.Number        `json:"minItems,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Values      *schema            `json:"additionalProperties,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

// numeric is how text that stands for a number begins.
const numeric = `^\s*([-+.0-9]|$|none)`

// scalars holds the types that parse their own text, and their ranges.
var scalars = map[reflect.Type]schema{
	reflect.TypeFor[model.Duration]():  {Minimum: "0"},
	reflect.TypeFor[model.Amount]():    {Minimum: "0"},
	reflect.TypeFor[model.Portion]():   {Minimum: "0"},
	reflect.TypeFor[model.Megabytes](): {Minimum: "0"},
	reflect.TypeFor[model.Cores]():     {Minimum: "0"},
	reflect.TypeFor[model.Bound]():     {Minimum: "0"},
	reflect.TypeFor[model.Share]():     {Minimum: "0", Maximum: "1"},
	reflect.TypeFor[model.Percent]():   {Minimum: "0", Maximum: "100"},
	reflect.TypeFor[model.Threshold](): {Minimum: "0", Maximum: "100"},
}

type builder struct {
	comments    comments
	output      bool
	definitions map[string]*schema
}

// of returns the schema of a type under the bounds and words of a field's tag.
func (b *builder) of(t reflect.Type, tag reflect.StructTag) *schema {
	optional := t.Kind() == reflect.Pointer
	if optional {
		t = t.Elem()
	}
	s, isScalar := scalars[t]
	switch zero := reflect.Zero(t); {
	case isScalar || zero.CanFloat():
		s.Type = []string{"number"}
	case zero.CanInt():
		s.Type = []string{"integer"}
	case t == reflect.TypeFor[model.AxisValue](): // whatever a file may hold at some path
		return &schema{}
	case t == reflect.TypeFor[record.Figures]():
		return &schema{Type: []string{"array"}, Items: b.of(reflect.TypeFor[*float64](), tag)}
	case t.Kind() == reflect.Bool:
		return &schema{Type: []string{"boolean"}}
	case t.Kind() == reflect.String:
		s.Type, s.Enum = []string{"string"}, strings.FieldsFunc(tag.Get("enum"), func(r rune) bool { return r == ',' })
		if len(s.Enum) > 0 && tag.Get("default") != "" {
			s.Enum = append(s.Enum, "")
		}
		return &s
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.String && !b.output: // a single word will do
		return &schema{Type: []string{"array", "string", "null"}, Items: b.of(t.Elem(), tag)}
	case t.Kind() == reflect.Slice:
		return &schema{Type: []string{"array", "null"}, Items: b.of(t.Elem(), tag)}
	case t.Kind() == reflect.Map:
		return &schema{Type: []string{"object", "null"}, Values: b.of(t.Elem(), tag)}
	case strings.Contains(t.Name(), "["): // a generic type takes its bounds from where it is used
		return b.generic(t, tag)
	default:
		return b.reference(t)
	}
	s.Minimum = cmp.Or(json.Number(tag.Get("min")), s.Minimum)
	s.Maximum = cmp.Or(json.Number(tag.Get("max")), s.Maximum)
	s.Above = json.Number(tag.Get("above"))
	if s.Above != "" {
		s.Minimum = ""
	}
	if !b.output {
		s.Type, s.Pattern = append(s.Type, "string"), numeric
	}
	if optional {
		s.Type = append(s.Type, "null")
	}
	return &s
}

func (b *builder) reference(t reflect.Type) *schema {
	if b.definitions[title(t)] == nil {
		definition := new(schema)
		b.definitions[title(t)] = definition
		*definition = *b.object(t)
		switch {
		case t == reflect.TypeFor[model.Distribution]():
			definition.Type, definition.Minimum = []string{"object", "number", "string", "null"}, "0"
		case b.output:
			definition.Type = []string{"object", "null"}
		default: // true for the defaults, false or null for none, or the value of its main key
			definition.Type = []string{"object", "boolean", "number", "string", "null"}
		}
	}
	return &schema{Ref: "#/definitions/" + title(t)}
}

func (b *builder) generic(t reflect.Type, tag reflect.StructTag) *schema {
	s := b.object(t)
	for key, property := range s.Properties {
		s.Properties[key] = b.of(t.Field(0).Type, tag)
		s.Properties[key].Description = property.Description
	}
	return s
}

func (b *builder) object(t reflect.Type) *schema {
	s := &schema{Description: b.comments.of(t, nil), Type: []string{"object"}, Properties: map[string]*schema{}}
	b.addFields(s, t)
	return s
}

func (b *builder) addFields(s *schema, t reflect.Type) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		key := cmp.Or(field.Tag.Get("key"), name)
		if field.Anonymous && key == "" {
			b.addFields(s, field.Type)
		}
		if key == "" || key == "-" {
			continue
		}
		property := b.of(field.Type, field.Tag)
		property.Description = b.comments.of(t, &field)
		if preset := field.Tag.Get("default"); json.Valid([]byte(preset)) {
			property.Default = json.RawMessage(preset)
		} else if preset != "" {
			property.Default = fmt.Appendf(nil, "%q", preset)
		}
		if least := field.Tag.Get("minItems"); least != "" {
			property.Type, property.MinItems = []string{"array"}, json.Number(least)
		}
		s.Properties[key] = property
		aliases := strings.FieldsFunc(field.Tag.Get("alias"), func(r rune) bool { return r == ',' })
		if len(aliases) > 0 && !b.output {
			property.Description += " Also written " + strings.Join(aliases, ", ") + "."
		}
		// A key tagged "added" came after its format's first release, whose files lack it and must still open.
		alwaysWritten := b.output && options == "" && field.Tag.Get("added") == ""
		needed := field.Tag.Get("need") != "" && (len(aliases) == 0 || field.Type.Kind() == reflect.Slice)
		if alwaysWritten || needed {
			s.Required = append(s.Required, key)
		}
	}
}
