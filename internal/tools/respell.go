package tools

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// maxRespelled is how many arguments a call may have for their names to be looked into. No tool has nearly so many.
const maxRespelled = 200

// arguments are those of one call, on their way into the form of its tool's schema.
type arguments struct {
	fields     fields
	tool       string
	schema     gjson.Result
	properties map[string]gjson.Result
	convert    converter
	// foreign is the zero value for a tool that is not built in.
	foreign foreignArguments
	// timeoutConverted is true once the timeout has been taken from milliseconds to seconds.
	timeoutConverted bool
}

func newArguments(tool Tool, input json.RawMessage) *arguments {
	schema := gjson.ParseBytes(tool.Schema)
	return &arguments{
		fields:     fieldsOf(gjson.ParseBytes(input)).withoutRepeats(),
		tool:       tool.Name,
		schema:     schema,
		properties: schema.Get("properties").Map(),
		convert:    converter{document: schema},
		foreign:    foreignArgumentsOf(tool.Name),
	}
}

func (a *arguments) normalize(adapt func(*arguments) error) error {
	if a.mayRespell() {
		if err := a.respell(adapt); err != nil {
			return err
		}
	}
	a.tidy()
	if !a.isForMCP() {
		a.quoteObjects()
	}
	return nil
}

func (a *arguments) isForMCP() bool { return strings.HasPrefix(a.tool, MCPPrefix) }

// mayRespell reports whether a name outside the schema must be a slip. An MCP server may take such names, so there
// that is so only if the call would be refused as it is.
func (a *arguments) mayRespell() bool {
	if len(a.fields) > maxRespelled {
		return false
	}
	if !a.isForMCP() {
		return true
	}
	isClosed := a.schema.Get("additionalProperties").Raw == "false" && !a.schema.Get("patternProperties").Exists()
	isMissing := func(name string) bool { return a.fields.index(name) < 0 }
	return isClosed || slices.ContainsFunc(requiredBy(a.schema), isMissing)
}

func (a *arguments) respell(adapt func(*arguments) error) error {
	a.tidy()
	for a.unwrap() {
		a.tidy()
	}
	for _, given := range slices.Clone(a.fields) {
		if err := a.rename(given.name); err != nil {
			return err
		}
	}
	a.tidy()
	a.nestPaths()

	for _, step := range []func(*arguments) error{adapt, a.foreign.adapt} {
		if step == nil {
			continue
		}
		if err := step(a); err != nil {
			return err
		}
	}
	return nil
}

func (a *arguments) isOurs(name string) bool { return a.properties[name].Exists() }

// tidy converts the values, and leaves out the arguments that have no bearing on what the call does.
func (a *arguments) tidy() {
	a.fields = a.convert.object(a.fields, a.schema)
	if !slices.Contains(BuiltIn(), a.tool) {
		return
	}
	a.fields = slices.DeleteFunc(a.fields, func(given field) bool {
		if a.isOurs(given.name) {
			return false
		}
		return isAmong(given.name, remarks) || isAmong(given.name, a.foreign.ignored) || given.value == "null"
	})
}

func isAmong(name string, names []string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return fold(other) == fold(name) })
}

// unwrap takes the arguments out of an envelope such as {"arguments": {...}}, and reports whether there was one.
func (a *arguments) unwrap() bool {
	if len(a.fields) != 1 {
		return false
	}
	envelope := a.fields[0]
	if !slices.Contains(envelopes, envelope.name) || len(a.propertiesLike(envelope.name)) > 0 {
		return false
	}
	inner := gjson.Parse(envelope.value)
	if inner.Type == gjson.String {
		inner, _ = parseQuoted(inner.Str)
	}
	if !inner.IsObject() || len(fieldsOf(inner)) > maxRespelled {
		return false
	}
	a.fields = fieldsOf(inner).withoutRepeats()
	return true
}

// propertiesLike returns the arguments of ours that differ from a name only in spelling.
func (a *arguments) propertiesLike(name string) []string {
	var like []string
	for property := range a.properties {
		if fold(property) == fold(name) {
			like = append(like, property)
		}
	}
	slices.Sort(like)
	return like
}

// rename gives an argument our name for it, if it has one.
func (a *arguments) rename(name string) error {
	if a.isOurs(name) {
		return nil
	}
	meanings := a.propertiesLike(name)
	if len(meanings) > 1 {
		return fmt.Errorf("%q could be %s; send one of those", name, strings.Join(meanings, " or "))
	}
	if len(meanings) == 1 {
		return a.move(name, meanings[0])
	}
	for ours, others := range a.foreign.names {
		if isAmong(name, others) {
			return a.move(name, ours)
		}
	}
	return nil
}

func (a *arguments) move(from, to string) error {
	return a.replace(from, to, a.fields.get(from).Raw)
}

// replace puts one of our arguments, with a value in JSON, in place of another. It does nothing if that other was not
// given, or if this tool lacks ours. Ours may have been given as well, if it says the same.
func (a *arguments) replace(from, to, value string) error {
	place := a.fields.index(from)
	if place < 0 || !a.isOurs(to) {
		return nil
	}
	if rival := a.fields.get(to); rival.Exists() && from != to {
		if rival.Raw != "null" && !a.areSame(to, rival, gjson.Parse(value)) {
			return fmt.Errorf("%s and %s mean the same but have different values; send only %s",
				text.Clip(from, 60), to, to)
		}
		a.fields[a.fields.index(to)].value = value
		a.remove(from)
		return nil
	}
	a.fields[place] = field{name: to, value: value}
	return nil
}

// areSame reports whether two values of an argument are equal once they have been converted.
func (a *arguments) areSame(name string, one, other gjson.Result) bool {
	allowed := a.convert.alternativesOf(a.properties[name])
	one = gjson.Parse(a.convert.value(one, allowed))
	other = gjson.Parse(a.convert.value(other, allowed))
	return one.Raw == other.Raw || (one.Type == gjson.String && other.Type == gjson.String && one.Str == other.Str)
}

func (a *arguments) remove(name string) {
	a.fields = slices.DeleteFunc(a.fields, func(given field) bool { return given.name == name })
}

// imply adds an argument that the tool's other name stands for.
func (a *arguments) imply(name, value string) {
	if a.isOurs(name) && a.fields.index(name) < 0 {
		a.fields = append(a.fields, field{name: name, value: value})
	}
}

var (
	// flatPath is the name of a value inside an argument, such as edits[0].old or headers.Accept.
	flatPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\w+)((?:\[\d{1,3}\]|\.[A-Za-z_][\w-]*){1,10})$`)
	})
	pathStep = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[\w-]+`)
	})
)

// nestPaths builds the arrays and objects that were sent one value at a time. It does so for all or for none.
func (a *arguments) nestPaths() {
	var nested fields
	for _, given := range a.fields {
		if a.isOurs(given.name) {
			nested = append(nested, given)
			continue
		}
		match := flatPath().FindStringSubmatch(given.name)
		if match == nil || !a.isOurs(match[1]) || a.fields.index(match[1]) >= 0 {
			nested = append(nested, given)
			continue
		}
		place := nested.index(match[1])
		if place < 0 {
			place = len(nested)
			nested = append(nested, field{name: match[1]})
		}
		grown, ok := setInside(nested[place].value, pathStep().FindAllString(match[2], -1), given.value)
		if !ok {
			return
		}
		nested[place].value = grown
	}
	a.fields = nested
}

// setInside adds a value at a path. It fails if that would replace a value, or leave a gap in an array.
func setInside(container string, steps []string, value string) (string, bool) {
	reached := gjson.Parse(container)
	for _, step := range steps {
		index, err := strconv.Atoi(step)
		isIndex := err == nil
		fits := !reached.Exists() || (isIndex && reached.IsArray()) || (!isIndex && reached.IsObject())
		if !fits || index > len(reached.Array()) {
			return "", false
		}
		reached = reached.Get(step)
	}
	grown, err := sjson.SetRaw(container, strings.Join(steps, "."), value)
	return grown, err == nil && !reached.Exists()
}

// quoteObjects takes an object in place of a string for the JSON text of a body or a file.
func (a *arguments) quoteObjects() {
	for i, given := range a.fields {
		if a.properties[given.name].Get("type").Str == "string" && gjson.Parse(given.value).IsObject() {
			a.fields[i].value = string(llm.JSON(given.value))
		}
	}
}
