package main

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/misim/misim/schemas"
)

func TestEmbeddedSchemasMatchTheTypes(t *testing.T) {
	for _, d := range documents {
		want, err := d.render("../../..")
		if err != nil {
			t.Fatal(err)
		}
		got, _ := schemas.FS.ReadFile(d.name + ".schema.json")
		if !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want) {
			t.Errorf("%s.schema.json is out of date: run go generate ./schemas", d.name)
		}
	}
}

func TestEveryKeyHasADescription(t *testing.T) {
	var check func(path string, s *schema)
	check = func(path string, s *schema) {
		for key, property := range s.Properties {
			if property.Description == "" || property.Description[0] == ' ' {
				t.Errorf("%s.%s has no description", path, key)
			}
			check(path+"."+key, property)
		}
		for name, definition := range s.Definitions {
			check(path+"#"+name, definition)
		}
	}
	for _, d := range documents {
		text, _ := schemas.FS.ReadFile(d.name + ".schema.json")
		var root schema
		if err := json.Unmarshal(text, &root); err != nil || len(root.Properties) == 0 {
			t.Fatalf("%s: no properties (%v)", d.name, err)
		}
		check(d.name, &root)
	}
}

func TestTheFileReferenceMatchesTheTypes(t *testing.T) {
	want, err := renderReference("../../..")
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile("../../../" + referencePage); !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want) {
		t.Errorf("%s is out of date: run go generate ./schemas", referencePage)
	}
}
