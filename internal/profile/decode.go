package profile

import (
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/internal/text"
)

// layer is one source of settings. Applying it to a profile overwrites what it names and leaves
// the rest, which is all there is to layering.
type layer struct {
	name      string
	root      *yaml.Node // nil if the file is empty
	dir       string     // where the paths in `extends` start
	base      string     // the project that it belongs to, if any
	checkOnly bool
	// adds makes every list extend the one before, as a repeatable flag does.
	adds bool
}

func parseLayer(name string, data []byte) (*layer, error) {
	source, err := normalise(name, data)
	if err != nil {
		return nil, err
	}
	l := &layer{name: name}
	documents := yaml.NewDecoder(strings.NewReader(source))
	for {
		var doc yaml.Node
		switch err := documents.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return l, nil
		case err != nil:
			return nil, syntaxError(name, source, err)
		case isNull(doc.Content[0]):
		case l.root != nil:
			return nil, fmt.Errorf("%s:%d: a second YAML document starts here; remove the --- line", name, doc.Line)
		default:
			l.root = doc.Content[0]
		}
	}
}

// normalise undoes what editors and web pages do to a file: byte order marks, UTF-16, CRLF, and
// no-break spaces where YAML needs plain ones.
func normalise(name string, data []byte) (string, error) {
	source, _, err := text.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w; name a YAML file", name, err)
	}
	lines := strings.Split(text.LF(source), "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) {
			return "", fmt.Errorf("%s:%d: not UTF-8; save the file as UTF-8", name, i+1)
		}
		rest := strings.TrimLeft(line, " \u00a0")
		lines[i] = strings.ReplaceAll(line[:len(line)-len(rest)], "\u00a0", " ") + strings.NewReplacer(":\u00a0", ": ", "-\u00a0", "- ").Replace(rest)
	}
	return strings.Join(lines, "\n"), nil
}

func syntaxError(name, source string, err error) error {
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	var line int
	if _, scanErr := fmt.Sscanf(problem, "line %d:", &line); scanErr == nil {
		_, problem, _ = strings.Cut(problem, ": ")
		name += ":" + strconv.Itoa(line)
	}
	fix := "check the indentation, and quote values that hold : # * [ or {"
	if strings.Contains("\n"+source, "\n\t") {
		fix = "indent with spaces, not tabs"
	}
	return fmt.Errorf("%s: not valid YAML: %s; %s", name, problem, fix)
}

func (l *layer) applyTo(p *Profile) error {
	if l.root == nil {
		return nil
	}
	return l.applyAt(l.root, p, "")
}

func (l *layer) applyAt(node *yaml.Node, p *Profile, key string) error {
	return l.apply(node, reflect.ValueOf(p).Elem(), "", key)
}

// apply checks node against the type and tag of v, the setting at the dotted key, and stores it.
func (l *layer) apply(node *yaml.Node, v reflect.Value, tag reflect.StructTag, key string) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if isNull(node) {
		return nil
	}
	if v.Kind() == reflect.Pointer {
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		v = v.Elem()
	}
	if tree, ok := v.Addr().Interface().(subtree); ok {
		return tree.decode(l, node, key)
	}
	_, isScalar := v.Addr().Interface().(scalar)
	switch {
	case v.Kind() == reflect.Slice:
		return l.applyList(node, v, tag, key)
	case v.Kind() == reflect.Map, v.Kind() == reflect.Struct && !isScalar:
		return l.applyMapping(node, v, tag, key)
	case node.Kind != yaml.ScalarNode:
		return l.fail(node, key, errors.New("expected a single value, not a list or mapping; quote it if it is text"))
	}
	return l.fail(node, key, setScalar(v, node.Value, tag, origin{l.place(node), l.base, l.checkOnly}))
}

func (l *layer) applyList(node *yaml.Node, v reflect.Value, tag reflect.StructTag, key string) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	if tag.Get("merge") != "add" && !l.adds {
		v.Set(reflect.MakeSlice(v.Type(), 0, len(items)))
	}
	for _, item := range items {
		if isNull(item) {
			continue
		}
		element := reflect.New(v.Type().Elem()).Elem()
		if err := l.apply(item, element, tag, key); err != nil {
			return err
		}
		v.Set(reflect.Append(v, element))
	}
	return nil
}

func (l *layer) applyMapping(node *yaml.Node, v reflect.Value, tag reflect.StructTag, key string) error {
	if node.Kind != yaml.MappingNode {
		return l.fail(node, key, errors.New("expected `key: value` lines, with a space after each colon"))
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, value := pair[0], pair[1]
		child := strings.TrimPrefix(key+"."+name.Value, ".")
		if first, twice := seen[name.Value]; twice {
			return l.fail(name, child, fmt.Errorf("already set on line %d; keep one", first))
		}
		seen[name.Value] = name.Line
		var err error
		switch {
		case name.Tag == "!!merge" && value.Kind == yaml.AliasNode && value.Alias.Line < node.Line:
			err = l.apply(value, v, "", key)
		case v.Kind() == reflect.Map:
			err = l.applyEntry(name.Value, value, v, tag, child)
		default:
			err = l.applyField(name, value, v, child)
		}
		if err != nil {
			return err
		}
	}
	if v.Kind() == reflect.Struct {
		for field, value := range v.Fields() {
			if field.Tag.Get("required") == "true" && value.IsZero() {
				return l.fail(node, key, fmt.Errorf("this entry needs a %q key", keyOf(field)))
			}
		}
	}
	return nil
}

func (l *layer) applyEntry(name string, node *yaml.Node, v reflect.Value, tag reflect.StructTag, key string) error {
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	entry := reflect.New(v.Type().Elem()).Elem()
	if earlier := v.MapIndex(reflect.ValueOf(name)); earlier.IsValid() {
		entry.Set(earlier)
	}
	err := l.apply(node, entry, tag, key)
	v.SetMapIndex(reflect.ValueOf(name), entry)
	return err
}

func (l *layer) applyField(name, node *yaml.Node, v reflect.Value, key string) error {
	var valid []string
	for field, value := range v.Fields() {
		if keyOf(field) == "-" {
			continue
		} else if keyOf(field) == name.Value {
			return l.apply(node, value, field.Tag, key)
		}
		valid = append(valid, keyOf(field))
	}
	return fmt.Errorf("%s: unknown key %q; %s", l.place(name), key, text.Suggest(name.Value, valid))
}

func setScalar(v reflect.Value, value string, tag reflect.StructTag, at origin) error {
	switch target := v.Addr().Interface().(type) {
	case *Duration:
		if err := target.parse(value, at); err != nil {
			return err
		}
		return checkBounds(time.Duration(*target).Seconds(), value, tag)
	case scalar:
		return target.parse(value, at)
	case *bool:
		if (&yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToLower(value)}).Decode(target) != nil {
			return fmt.Errorf("%q is neither true nor false", value)
		}
	case *int:
		n, err := strconv.Atoi(strings.ReplaceAll(value, "_", ""))
		if err != nil {
			return fmt.Errorf("%q is not a whole number; write digits only", value)
		}
		*target = n
		return checkBounds(float64(n), value, tag)
	case *float64:
		n, err := strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return fmt.Errorf("%q is not a number; write it like 1.5", value)
		}
		*target = n
		return checkBounds(n, value, tag)
	case *string:
		if allowed := strings.Split(tag.Get("enum"), ","); allowed[0] != "" {
			i := slices.IndexFunc(allowed, func(a string) bool { return strings.EqualFold(a, value) })
			if i < 0 {
				return fmt.Errorf("%q is not allowed; use one of: %s", value, strings.Join(allowed, ", "))
			}
			value = allowed[i]
		}
		*target = value
	}
	return nil
}

// checkBounds applies the min and max tags. No setting is negative.
func checkBounds(n float64, written string, tag reflect.StructTag) error {
	if least, _ := strconv.ParseFloat(tag.Get("min"), 64); n < least {
		return fmt.Errorf("%s is too small; the least is %v", written, least)
	}
	if most, err := strconv.ParseFloat(tag.Get("max"), 64); err == nil && n > most {
		return fmt.Errorf("%s is too large; the most is %v", written, most)
	}
	return nil
}

func (l *layer) fail(node *yaml.Node, key string, err error) error {
	switch {
	case err == nil:
		return nil
	case key == "" || node.Line == 0: // a flag is its own key
		return fmt.Errorf("%s: %w", l.place(node), err)
	}
	return fmt.Errorf("%s: %s: %w", l.place(node), key, err)
}

func (l *layer) place(node *yaml.Node) string {
	if node.Line == 0 {
		return l.name
	}
	return l.name + ":" + strconv.Itoa(node.Line)
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}
