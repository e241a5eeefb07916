package profile

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/internal/text"
)

// These are the most that all the aliases of a file may stand for. A key counts as a value.
const (
	maxAliasedValues = 50_000
	maxAliasedBytes  = 10_000_000
)

var (
	errExpandsTooFar = fmt.Errorf(
		"it is too large once its YAML aliases are expanded: they stand for over %d values or %s; use fewer of them",
		maxAliasedValues, text.Size(maxAliasedBytes))
	errHoldsItself = errors.New("this YAML alias is inside what it stands for; point it elsewhere")
)

// extent is how large a node is with its aliases written out.
type extent struct {
	values int
	bytes  int
	depth  int
}

// measurer refuses a file that would be too large or too deep to decode. It looks at each node once.
type measurer struct {
	file *layer
	// anchored has the nodes that aliases can name, which YAML puts before the aliases.
	anchored map[*yaml.Node]extent
	// aliased is what the aliases so far stand for.
	aliased extent
}

func (l *layer) checkExtent(root *yaml.Node) error {
	m := measurer{file: l, anchored: map[*yaml.Node]extent{}}
	_, err := m.measure(root)
	return err
}

func (m *measurer) measure(node *yaml.Node) (extent, error) {
	if node.Kind == yaml.AliasNode {
		return m.measureAlias(node)
	}

	total := extent{values: 1, bytes: len(node.Value)}
	for _, child := range node.Content {
		part, err := m.measure(child)
		if err != nil {
			return extent{}, err
		}
		total.values += part.values
		total.bytes += part.bytes
		total.depth = max(total.depth, part.depth)
	}
	if node.Kind != yaml.ScalarNode {
		total.depth++
	}
	if total.depth > text.MaxNesting {
		return extent{}, m.file.errorAt(node, "", fmt.Errorf("%w; make it flatter", text.ErrTooDeep))
	}

	if node.Anchor != "" {
		m.anchored[node] = total
	}
	return total, nil
}

func (m *measurer) measureAlias(node *yaml.Node) (extent, error) {
	known, isComplete := m.anchored[node.Alias]
	if !isComplete {
		return extent{}, m.file.errorAt(node, "", errHoldsItself)
	}
	m.aliased.values += known.values
	m.aliased.bytes += known.bytes
	if m.aliased.values > maxAliasedValues || m.aliased.bytes > maxAliasedBytes {
		return extent{}, m.file.errorAt(node, "", errExpandsTooFar)
	}
	return known, nil
}
