package profile

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/internal/text"
)

// subtree is a value that decodes itself from a node of any shape.
type subtree interface {
	decode(l *layer, node *yaml.Node, key string) error
}

// setting is where the decoder stores a node.
type setting struct {
	value reflect.Value
	// tag is that of the nearest struct field. The items of a list or a map share it.
	tag reflect.StructTag
	// key is the dotted path from the top of the file, for errors.
	key string
}

// applyTo stores the layer's settings in a profile.
func (l *layer) applyTo(p *Profile) error {
	return l.applyRoot(reflect.ValueOf(p).Elem())
}

func (l *layer) applyRoot(target reflect.Value) error {
	if l.root == nil {
		return nil
	}
	return l.apply(l.root, setting{value: target})
}

// apply checks a node against the type and tag of a setting, and stores it. A null leaves the setting as it is.
func (l *layer) apply(node *yaml.Node, target setting) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if isNull(node) {
		return nil
	}
	if target.value.Kind() == reflect.Pointer {
		if target.value.IsNil() {
			target.value.Set(reflect.New(target.value.Type().Elem()))
		}
		target.value = target.value.Elem()
	}

	switch custom := target.value.Addr().Interface().(type) {
	case subtree:
		return custom.decode(l, node, target.key)
	case scalar:
		return l.applyScalar(node, target)
	}

	switch target.value.Kind() {
	case reflect.Slice:
		return l.applyList(node, target)
	case reflect.Map, reflect.Struct:
		return l.applyMapping(node, target)
	default:
		return l.applyScalar(node, target)
	}
}

// applyList replaces or extends a list. A single value counts as a list of one.
func (l *layer) applyList(node *yaml.Node, list setting) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}

	extends := list.tag.Get("merge") == "add" || l.extendsLists
	if !extends {
		list.value.Set(reflect.MakeSlice(list.value.Type(), 0, len(items)))
	}

	for _, item := range items {
		if isNull(item) {
			continue
		}
		element := reflect.New(list.value.Type().Elem()).Elem()
		if err := l.apply(item, setting{value: element, tag: list.tag, key: list.key}); err != nil {
			return err
		}
		list.value.Set(reflect.Append(list.value, element))
	}
	return nil
}

// applyMapping merges a node into a struct or a map, key by key.
func (l *layer) applyMapping(node *yaml.Node, target setting) error {
	if node.Kind != yaml.MappingNode {
		return l.errorAt(node, target.key, errors.New("expected `key: value` lines, with a space after each colon"))
	}

	lineOf := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, value := pair[0], pair[1]
		if line, repeated := lineOf[name.Value]; repeated {
			return l.errorAt(name, target.childKey(name), fmt.Errorf("already set on line %d; keep one", line))
		}
		lineOf[name.Value] = name.Line

		// Only an earlier mapping can be merged in, so that none is merged into itself.
		isMerge := name.Tag == "!!merge" && value.Kind == yaml.AliasNode && value.Alias.Line < node.Line

		var err error
		switch {
		case isMerge:
			err = l.apply(value, setting{value: target.value, key: target.key})
		case target.value.Kind() == reflect.Map:
			err = l.applyEntry(name, value, target)
		default:
			err = l.applyField(name, value, target)
		}
		if err != nil {
			return err
		}
	}

	if target.value.Kind() == reflect.Struct {
		return l.checkRequired(node, target)
	}
	return nil
}

func (s setting) childKey(name *yaml.Node) string {
	if s.key == "" {
		return name.Value
	}
	return s.key + "." + name.Value
}

// applyEntry merges a node into one entry of a map.
func (l *layer) applyEntry(name, node *yaml.Node, parent setting) error {
	entries := parent.value
	if entries.IsNil() {
		entries.Set(reflect.MakeMap(entries.Type()))
	}

	// An entry of a map cannot be changed in place, so a copy is changed and then stored.
	mapKey := reflect.ValueOf(name.Value)
	entry := reflect.New(entries.Type().Elem()).Elem()
	if earlier := entries.MapIndex(mapKey); earlier.IsValid() {
		entry.Set(earlier)
	}
	if err := l.apply(node, setting{value: entry, tag: parent.tag, key: parent.childKey(name)}); err != nil {
		return err
	}
	entries.SetMapIndex(mapKey, entry)
	return nil
}

// applyField merges a node into one field of a struct.
func (l *layer) applyField(name, node *yaml.Node, parent setting) error {
	key := parent.childKey(name)

	var known []string
	for field, value := range parent.value.Fields() {
		fieldKey := keyOf(field)
		if fieldKey == "-" {
			continue
		}
		if fieldKey == name.Value {
			return l.apply(node, setting{value: value, tag: field.Tag, key: key})
		}
		known = append(known, fieldKey)
	}
	return fmt.Errorf("%s: unknown key %q; %s", l.place(name), key, text.Suggest(name.Value, known))
}

func (l *layer) checkRequired(node *yaml.Node, target setting) error {
	for field, value := range target.value.Fields() {
		if field.Tag.Get("required") == "true" && value.IsZero() {
			return l.errorAt(node, target.key, fmt.Errorf("this entry needs a %q key", keyOf(field)))
		}
	}
	return nil
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

func (l *layer) applyScalar(node *yaml.Node, target setting) error {
	if node.Kind != yaml.ScalarNode {
		err := errors.New("expected a single value, not a list or mapping; quote it if it is text")
		return l.errorAt(node, target.key, err)
	}

	at := origin{place: l.place(node), base: l.base, checkOnly: l.checkOnly}
	if err := setScalar(target, node.Value, at); err != nil {
		return l.errorAt(node, target.key, err)
	}
	return nil
}

func setScalar(target setting, written string, at origin) error {
	switch value := target.value.Addr().Interface().(type) {
	case *Duration:
		if err := value.parse(written, at); err != nil {
			return err
		}
		return checkBounds(time.Duration(*value).Seconds(), written, target.tag)
	case scalar:
		return value.parse(written, at)
	case *bool:
		return setBool(value, written)
	case *int:
		return setInt(value, written, target.tag)
	case *float64:
		return setFloat(value, written, target.tag)
	case *string:
		return setString(value, written, target.tag)
	}
	return nil
}

// setBool takes every spelling that the YAML library does, such as yes and off, in any case.
func setBool(value *bool, written string) error {
	node := yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToLower(written)}
	if err := node.Decode(value); err != nil {
		return fmt.Errorf("%q is neither true nor false", written)
	}
	return nil
}

func setInt(value *int, written string, tag reflect.StructTag) error {
	n, err := strconv.Atoi(strings.ReplaceAll(written, "_", ""))
	if err != nil {
		return fmt.Errorf("%q is not a whole number; write digits only", written)
	}
	*value = n
	return checkBounds(float64(n), written, tag)
}

func setFloat(value *float64, written string, tag reflect.StructTag) error {
	n, err := strconv.ParseFloat(written, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return fmt.Errorf("%q is not a number; write it like 1.5", written)
	}
	*value = n
	return checkBounds(n, written, tag)
}

// setString applies the enum tag, if there is one. A value may be written in any case, and is stored in the tag's.
func setString(value *string, written string, tag reflect.StructTag) error {
	enum := tag.Get("enum")
	if enum == "" {
		*value = written
		return nil
	}

	choices := strings.Split(enum, ",")
	for _, choice := range choices {
		if strings.EqualFold(choice, written) {
			*value = choice
			return nil
		}
	}
	return fmt.Errorf("%q is not allowed; use one of: %s", written, strings.Join(choices, ", "))
}

// checkBounds applies the min and max tags. Without a min tag the least is 0, since no setting is negative.
func checkBounds(n float64, written string, tag reflect.StructTag) error {
	if least, _ := strconv.ParseFloat(tag.Get("min"), 64); n < least {
		return fmt.Errorf("%s is too small; the least is %v", written, least)
	}
	if most, err := strconv.ParseFloat(tag.Get("max"), 64); err == nil && n > most {
		return fmt.Errorf("%s is too large; the most is %v", written, most)
	}
	return nil
}
