package profile

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/configs"
)

var update = flag.Bool("update", false, "rewrite configs/profile.schema.json")

func schemaFor(t reflect.Type, tag reflect.StructTag) *jsonschema.Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	s := &jsonschema.Schema{Type: "string"}
	switch {
	case t == reflect.TypeFor[Duration]():
		s.Type, s.Types, s.Pattern = "", []string{"string", "integer"}, `^(0|([0-9.]+ ?(ms|s|m|h) ?)+)$`
	case t == reflect.TypeFor[Agent]():
		s.Type, s.Ref = "", "#"
	case t == reflect.TypeFor[Expanded]():
		s.Type, s.Types = "", []string{"string", "number", "boolean"}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[scalar]()):
	case t.Kind() == reflect.Struct:
		s.Type, s.Properties, s.AdditionalProperties = "object", map[string]*jsonschema.Schema{}, &jsonschema.Schema{Not: &jsonschema.Schema{}}
		for field := range t.Fields() {
			key := keyOf(field)
			if key == "-" {
				continue
			}
			s.Properties[key], s.PropertyOrder = schemaFor(field.Type, field.Tag), append(s.PropertyOrder, key)
			s.Properties[key].Description = field.Tag.Get("doc")
			if field.Tag.Get("required") == "true" {
				s.Required = append(s.Required, key)
			}
		}
	case t.Kind() == reflect.Map:
		s.Type, s.AdditionalProperties = "object", schemaFor(t.Elem(), tag)
	case t.Kind() == reflect.Slice:
		s.Type, s.Items = "array", schemaFor(t.Elem(), tag)
	case t.Kind() == reflect.Bool:
		s.Type = "boolean"
	case t.Kind() == reflect.String:
		for value := range strings.FieldsFuncSeq(tag.Get("enum"), func(r rune) bool { return r == ',' }) {
			s.Enum = append(s.Enum, value)
		}
	default:
		least, _ := strconv.ParseFloat(tag.Get("min"), 64)
		s.Type, s.Minimum = map[reflect.Kind]string{reflect.Int: "integer", reflect.Float64: "number"}[t.Kind()], &least
		if most, err := strconv.ParseFloat(tag.Get("max"), 64); err == nil {
			s.Maximum = &most
		}
	}
	return s
}

func TestSchemaFile(t *testing.T) {
	schema := schemaFor(reflect.TypeFor[Profile](), "")
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "bamboo profile"
	want, err := json.MarshalIndent(schema, "", "  ")
	if want = append(want, '\n'); err == nil && *update {
		err = os.WriteFile("../../configs/profile.schema.json", want, 0o644)
	} else if !bytes.Equal(want, configs.Schema) {
		t.Error("configs/profile.schema.json is out of date; run `make generate`")
	}
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	files, _ := configs.Profiles.ReadDir(".")
	for _, f := range files {
		var doc any
		data, _ := configs.Profiles.ReadFile(f.Name())
		if err := yaml.Unmarshal(data, &doc); err != nil || resolved.Validate(doc) != nil {
			t.Errorf("%s: %v, %v", f.Name(), err, resolved.Validate(doc))
		}
	}
}
