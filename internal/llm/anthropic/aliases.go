package anthropic

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/bamboo/bamboo/internal/llm"
)

// maxArgumentName is the length of the longest name that the protocol accepts for an argument.
const maxArgumentName = 64

// aliases has a name that the protocol accepts for each argument of a tool that lacks one, such as $limit or tags[].
// One such argument would fail every request. An alias exists only on the wire: hooks, rules and the tool see the
// real name.
type aliases map[string]string

// aliasesOf returns those of the request's tool with a name.
func aliasesOf(req *llm.Request, tool string) aliases {
	for _, spec := range req.Tools {
		if spec.Name == tool {
			return aliasesFor(spec)
		}
	}
	return nil
}

func aliasesFor(tool llm.ToolSpec) aliases {
	names := gjson.GetBytes(tool.Schema, "properties.@keys").Array()
	taken := map[string]bool{"": true}
	for _, name := range names {
		taken[name.Str] = true
	}

	found := aliases{}
	for _, name := range names {
		plain := strings.Map(keepOrUnderscore, name.Str)
		if plain == name.Str && plain != "" && len(plain) <= maxArgumentName {
			continue
		}
		const roomForNumber = 6
		stem := plain[:min(len(plain), maxArgumentName-roomForNumber)]
		alias := stem
		for number := 2; taken[alias]; number++ {
			alias = stem + "_" + strconv.Itoa(number)
		}
		taken[alias] = true
		found[name.Str] = alias
	}
	return found
}

func keepOrUnderscore(r rune) rune {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	if strings.ContainsRune(allowed, r) {
		return r
	}
	return '_'
}

// inSchema returns a tool's schema with the aliases in place of the real names.
func (a aliases) inSchema(schema json.RawMessage) json.RawMessage {
	if len(a) == 0 {
		return schema
	}
	// Neither change can fail, since the schema is an object with properties.
	properties := gjson.GetBytes(schema, "properties").Raw
	renamed, _ := sjson.SetRawBytes(schema, "properties", a.toWire(json.RawMessage(properties)))
	for i, name := range gjson.GetBytes(schema, "required").Array() {
		if alias, ok := a[name.Str]; ok {
			renamed, _ = sjson.SetBytes(renamed, "required."+strconv.Itoa(i), alias)
		}
	}
	return renamed
}

// toWire returns an object with the aliases as its keys.
func (a aliases) toWire(object json.RawMessage) json.RawMessage {
	return renameKeys(object, a)
}

// fromWire undoes [aliases.toWire].
func (a aliases) fromWire(object json.RawMessage) json.RawMessage {
	realNames := map[string]string{}
	for name, alias := range a {
		realNames[alias] = name
	}
	return renameKeys(object, realNames)
}

// renameKeys keeps the order of an object's keys, and the very text of its values.
func renameKeys(object json.RawMessage, newNames map[string]string) json.RawMessage {
	if len(newNames) == 0 {
		return object
	}
	var members []string
	for key, value := range gjson.ParseBytes(object).ForEach {
		name, renamed := newNames[key.Str]
		if !renamed {
			name = key.Str
		}
		members = append(members, string(llm.JSON(name))+":"+value.Raw)
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}")
}
