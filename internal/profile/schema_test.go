package profile

import (
	"bytes"
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/configs"
)

var update = flag.Bool("update", false, "rewrite configs/profile.schema.json")

func TestSchemaFile(t *testing.T) {
	want, err := json.MarshalIndent(profileSchema(t), "", "  ")
	must(t, err)
	want = append(want, '\n')

	if *update {
		must(t, os.WriteFile("../../configs/profile.schema.json", want, 0o644))
		return
	}
	if !bytes.Equal(want, configs.Schema) {
		t.Error("configs/profile.schema.json is out of date; run `make generate`")
	}
}

func TestBuiltInProfilesFitTheSchema(t *testing.T) {
	schema, err := profileSchema(t).Resolve(nil)
	must(t, err)
	files, err := configs.Profiles.ReadDir(".")
	must(t, err)

	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			data, err := configs.Profiles.ReadFile(file.Name())
			must(t, err)
			var document any
			must(t, yaml.Unmarshal(data, &document))
			must(t, schema.Validate(document))
		})
	}
}

func profileSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	builder := schemaBuilder{t: t, comments: fieldComments(t)}
	schema := builder.forType(reflect.TypeFor[Profile](), "")
	schema.Schema = "https://json-schema.org/draft/2020-12/schema"
	schema.Title = "bamboo profile"
	return schema
}

// fieldComments returns the comment above each struct field of this package, by TYPE.FIELD.
func fieldComments(t *testing.T) map[string]string {
	t.Helper()
	sources, err := filepath.Glob("*.go")
	must(t, err)

	comments := map[string]string{}
	for _, source := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), source, nil, parser.ParseComments)
		must(t, err)
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				addFieldComments(comments, spec)
			}
		}
	}
	return comments
}

func addFieldComments(comments map[string]string, spec *ast.TypeSpec) {
	structType, ok := spec.Type.(*ast.StructType)
	if !ok {
		return
	}
	for _, field := range structType.Fields.List {
		oneLine := strings.Join(strings.Fields(field.Doc.Text()), " ")
		for _, name := range field.Names {
			comments[spec.Name.Name+"."+name.Name] = oneLine
		}
	}
}

// schemaBuilder derives a JSON Schema from Go types, their tags and the comments on their fields.
type schemaBuilder struct {
	t        *testing.T
	comments map[string]string
}

func (b schemaBuilder) forType(typ reflect.Type, tag reflect.StructTag) *jsonschema.Schema {
	switch typ {
	case reflect.TypeFor[Duration]():
		return &jsonschema.Schema{Types: []string{"string", "integer"}, Pattern: `^(0|([0-9.]+ ?(ms|s|m|h) ?)+)$`}
	case reflect.TypeFor[Size]():
		return &jsonschema.Schema{Types: []string{"string", "integer"}, Pattern: `^[0-9.]+ ?([kKmMgGtT]i?)?[bB]?$`}
	case reflect.TypeFor[Agent]():
		return &jsonschema.Schema{Ref: "#"}
	case reflect.TypeFor[Source]():
		schema := b.forStruct(typ)
		schema.Type = ""
		schema.Types = []string{"string", "object"}
		return schema
	case reflect.TypeFor[LSP]():
		word := &jsonschema.Schema{Type: "string", Enum: []any{"auto", "none"}}
		servers := b.forType(reflect.TypeFor[map[string]LanguageServer](), "")
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{word, servers}}
	case reflect.TypeFor[Expanded]():
		return &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
	}
	if reflect.PointerTo(typ).Implements(reflect.TypeFor[scalar]()) {
		return &jsonschema.Schema{Type: "string"}
	}

	switch typ.Kind() {
	case reflect.Pointer:
		return b.forType(typ.Elem(), tag)
	case reflect.Struct:
		return b.forStruct(typ)
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: b.forType(typ.Elem(), tag)}
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: b.forType(typ.Elem(), tag)}
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.String:
		return stringSchema(tag)
	case reflect.Int:
		return numberSchema("integer", tag)
	case reflect.Float64:
		return numberSchema("number", tag)
	default:
		b.t.Fatalf("a setting cannot be of type %s", typ)
		return nil
	}
}

func (b schemaBuilder) forStruct(typ reflect.Type) *jsonschema.Schema {
	schema := &jsonschema.Schema{
		Type:                 "object",
		Properties:           map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for field := range typ.Fields() {
		key := keyOf(field)
		if key == "-" {
			continue
		}

		property := b.forType(field.Type, field.Tag)
		property.Description = b.comments[typ.Name()+"."+field.Name]
		if property.Description == "" {
			b.t.Errorf("%s.%s needs a comment above it, to describe it in the schema", typ.Name(), field.Name)
		}

		schema.Properties[key] = property
		schema.PropertyOrder = append(schema.PropertyOrder, key)
		if field.Tag.Get("required") == "true" {
			schema.Required = append(schema.Required, key)
		}
	}
	return schema
}

func stringSchema(tag reflect.StructTag) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	if enum := tag.Get("enum"); enum != "" {
		for choice := range strings.SplitSeq(enum, ",") {
			schema.Enum = append(schema.Enum, choice)
		}
	}
	return schema
}

func numberSchema(jsonType string, tag reflect.StructTag) *jsonschema.Schema {
	least, _ := strconv.ParseFloat(tag.Get("min"), 64) // Without the tag, it is 0.
	schema := &jsonschema.Schema{Type: jsonType, Minimum: &least}
	if most, err := strconv.ParseFloat(tag.Get("max"), 64); err == nil {
		schema.Maximum = &most
	}
	return schema
}
