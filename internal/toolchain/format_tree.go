package toolchain

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
)

// treeFormat is a format that decodes to maps and lists, as YAML and TOML do.
type treeFormat struct {
	unmarshal func(data []byte, tree any) error
	marshal   func(tree any) ([]byte, error)
}

func (f treeFormat) lookup(text, name string) string {
	var node any
	if err := f.unmarshal([]byte(text), &node); err != nil {
		return ""
	}
	for key := range strings.SplitSeq(name, ".") {
		section, _ := node.(map[string]any)
		node = section[key]
	}
	value, _ := node.(string)
	return value
}

func (f treeFormat) strip(text string, dropProxy bool) (string, error) {
	tree := map[string]any{}
	if err := f.unmarshal([]byte(text), &tree); err != nil {
		return "", err
	}
	stripped, err := f.marshal(stripNode(tree, dropProxy))
	return string(stripped), err
}

func stripNode(node any, dropProxy bool) any {
	switch node := node.(type) {
	case string:
		return cleanValue(node)
	case []any:
		items := make([]any, len(node))
		for i, item := range node {
			items[i] = stripNode(item, dropProxy)
		}
		return items
	case map[string]any:
		return stripSection(node, dropProxy)
	case map[any]any: // This is what YAML gives if a key is not a string.
		section := map[string]any{}
		for key, value := range node {
			section[fmt.Sprint(key)] = value
		}
		return stripSection(section, dropProxy)
	default:
		return node
	}
}

func stripSection(section map[string]any, dropProxy bool) map[string]any {
	kept := map[string]any{}
	for name, value := range section {
		// A section's name is that of a scope or a registry. Cargo's variables are sections with a value.
		ownValue := value
		inner, isSection := value.(map[string]any)
		if isSection {
			ownValue = inner["value"]
		}
		isSetting := !isSection || ownValue != nil
		if isSetting && (isCredential(name, fmt.Sprint(ownValue)) || dropProxy && isProxySetting(name)) {
			continue
		}
		kept[withoutLogins(name)] = stripNode(value, dropProxy)
	}
	return kept
}

// mavenFormat is the XML of Maven's settings.xml and settings-security.xml.
type mavenFormat struct{}

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

func parseXML(text string) (element, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Entity = xml.HTMLEntity
	// Whatever encoding the text declares, it was decoded when it was read.
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }

	var root element
	err := decoder.Decode(&root)
	return root, err
}

func (mavenFormat) lookup(text, name string) string {
	root, _ := parseXML(text) // Maven will say what is wrong with the file.
	for _, child := range root.Children {
		if child.XMLName.Local == name {
			return strings.TrimSpace(child.Text)
		}
	}
	return ""
}

func (mavenFormat) strip(text string, dropProxy bool) (string, error) {
	root, err := parseXML(text)
	if err != nil {
		return "", err
	}
	stripped := root.strip(dropProxy)
	stripped.XMLName = root.XMLName
	data, err := xml.MarshalIndent(stripped, "", "  ")
	// Only the root is to name a namespace, and the encoder would cancel it for the elements inside.
	return strings.ReplaceAll(string(data), ` xmlns=""`, "") + "\n", err
}

func (e element) strip(dropProxy bool) element {
	stripped := element{XMLName: xml.Name{Local: e.XMLName.Local}}
	if len(e.Children) == 0 {
		stripped.Text = cleanValue(strings.TrimSpace(e.Text))
		if isCredential(e.XMLName.Local, e.Text) {
			stripped.Text = placeholder
		}
		return stripped
	}

	for _, child := range e.Children {
		// A server goes whole, since a mirror that needs no login may still refuse a wrong one.
		name := child.XMLName.Local
		if name == "master" || name == "server" && child.holdsLogin() || name == "proxies" && dropProxy {
			continue
		}
		stripped.Children = append(stripped.Children, child.strip(dropProxy))
	}
	return stripped
}

// holdsLogin reports whether a part of a server's entry holds a credential. The value of any header may be one.
func (e element) holdsLogin() bool {
	if len(e.Children) > 0 {
		return slices.ContainsFunc(e.Children, element.holdsLogin)
	}
	if e.XMLName.Local == "value" {
		words := strings.Fields(e.Text) // as in "Bearer ${env.TOKEN}"
		return len(words) > 0 && !isReference(words[len(words)-1])
	}
	return isCredential(e.XMLName.Local, e.Text)
}
