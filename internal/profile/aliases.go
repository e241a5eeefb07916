package profile

import (
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/internal/text"
)

const (
	// maxExpandedSize is the most that a file may come to with its aliases written out. A file of the largest size
	// that has no aliases stays under it.
	maxExpandedSize = 10_000_000
	// nodeSize is what a key or a value counts for besides its text: about a line's indentation and punctuation.
	nodeSize = 16
)

var (
	errExpandsTooFar = fmt.Errorf("it is too large once its YAML aliases are expanded, being over %s; use fewer of them",
		text.Size(maxExpandedSize))
	errHoldsItself = errors.New("this YAML alias is inside what it stands for; point it elsewhere")
)

// extent is how large a node is with its aliases written out.
type extent struct {
	size  int
	depth int
}

// measure refuses a node that would be too large or too deep to decode. It looks at each node once: anchored holds
// those that aliases can name, which YAML puts before the aliases.
func (l *layer) measure(node *yaml.Node, anchored map[*yaml.Node]extent) (extent, error) {
	if node.Kind == yaml.AliasNode {
		known, isComplete := anchored[node.Alias]
		if !isComplete {
			return extent{}, l.errorAt(node, "", errHoldsItself)
		}
		return known, nil
	}

	total := extent{size: nodeSize + len(node.Value)}
	for _, child := range node.Content {
		part, err := l.measure(child, anchored)
		if err != nil {
			return extent{}, err
		}
		total.size += part.size
		total.depth = max(total.depth, part.depth)
		if total.size > maxExpandedSize {
			return extent{}, l.errorAt(child, "", errExpandsTooFar)
		}
	}
	if node.Kind != yaml.ScalarNode {
		total.depth++
	}
	if total.depth > text.MaxNesting {
		return extent{}, l.errorAt(node, "", text.ErrTooDeep)
	}

	if node.Anchor != "" {
		anchored[node] = total
	}
	return total, nil
}
