package modeltest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
)

// Request is one request, with its history read into a form that is the same for every protocol.
type Request struct {
	Protocol Protocol
	Number   int // from 1
	Header   http.Header
	Path     string
	Query    string
	Body     []byte

	Model  string
	System string
	Tools  []string
	// Freeform are those of Tools that take text, where a function takes JSON.
	Freeform []string
	NoTools  bool
	Items    []Item

	chain   [sha256.Size]byte // a running hash of Items, for signatures
	chained int               // how many of Items are in the hash
}

// Item is a piece of a history.
type Item struct {
	Kind string // user, assistant, thinking, image, call or result
	Text string
}

// Tokens is the size of the request, as this server counts it.
func (r *Request) Tokens() int { return len(r.Body) / 4 }

// Texts returns the items of one kind.
func (r *Request) Texts(kind string) []string {
	var texts []string
	for _, item := range r.Items {
		if item.Kind == kind {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

// String is the request as lines of "kind: text", for tests to search.
func (r *Request) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "model: %s\n", r.Model)
	fmt.Fprintf(&b, "tools: %s\n", strings.Join(r.Tools, " "))
	if len(r.Freeform) > 0 {
		fmt.Fprintf(&b, "freeform: %s\n", strings.Join(r.Freeform, " "))
	}
	fmt.Fprintf(&b, "calls allowed: %t\n", !r.NoTools)
	fmt.Fprintf(&b, "system: %s\n", r.System)
	for _, item := range r.Items {
		fmt.Fprintf(&b, "%s: %s\n", item.Kind, item.Text)
	}
	return b.String()
}

func (r *Request) addItem(kind, text string) {
	r.Items = append(r.Items, Item{Kind: kind, Text: text})
}

// sign binds a thought to the protocol, the prompt, the tools and every item read so far.
// The journal in testdata holds such a signature, so the formula must stay as it is.
func (r *Request) sign(thought string) string {
	for _, item := range r.Items[r.chained:] {
		if item.Kind == "thinking" {
			continue
		}
		withoutSpaces := strings.Join(strings.Fields(item.Text), "")
		r.chain = sha256.Sum256(fmt.Appendln(r.chain[:], item.Kind, withoutSpaces))
	}
	r.chained = len(r.Items)

	signed := fmt.Appendln(r.chain[:], thought, r.Protocol, r.System, r.Tools)
	return fmt.Sprintf("%x", sha256.Sum256(signed))
}
