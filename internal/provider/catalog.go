package provider

import (
	"path"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

// regionalSurcharge is what Bedrock's regional routes cost, against its global ones and the list price.
const regionalSurcharge = 1.1

// CatalogEntry is a model in the built-in table.
type CatalogEntry struct {
	Provider string
	ID       string
	llm.Info
}

// lookUp finds a model by its id, however a cloud spells that.
func lookUp(id string) (CatalogEntry, bool) {
	plain, regional := plainID(id)
	for _, known := range Catalog() {
		if known.ID != plain {
			continue
		}
		if regional {
			known.Price = known.Price.Times(regionalSurcharge)
		}
		return known, true
	}
	return CatalogEntry{}, false
}

// plainID takes off what clouds put around a vendor's id, and its date: us.anthropic.ID-20251001-v1:0, ID@20251001 and
// google/ID are all ID. It also reports whether the id is of a regional route.
func plainID(id string) (plain string, regional bool) {
	for _, prefix := range []string{"google/", "models/"} {
		id = strings.TrimPrefix(id, prefix)
	}
	if strings.HasPrefix(id, "arn:") {
		id = path.Base(id)
	}
	for _, vendor := range []string{"anthropic.", "openai."} {
		if route, rest, found := strings.Cut(id, vendor); found {
			id = rest
			regional = route != "" && route != "global."
		}
	}

	for _, suffixStart := range []string{"@", "-20", "-v1"} {
		id, _, _ = strings.Cut(id, suffixStart)
	}
	return id, regional
}

// assume describes a model that is not in the table. A vendor's model is taken to be of its newest
// generation. Any other is sent no reasoning field unless the user asks for one.
func assume(p *Provider, id string) llm.Info {
	id, _ = plainID(id)
	info := llm.Info{ContextWindow: 128_000, Assumed: true, Reasoning: llm.OffByDefault}
	switch {
	case strings.HasPrefix(id, "gpt-4"):
		info.MaxOutput = 16_000
		info.Reasoning = llm.NeverThinks
	case strings.HasPrefix(id, "gpt-"):
		info.ContextWindow = 272_000
		info.Reasoning = llm.AlwaysThinks
	case strings.HasPrefix(id, "claude-"):
		info.ContextWindow = 1_000_000
		info.Reasoning = llm.AlwaysThinks
	case p.onThisMachine():
		info.ContextWindow = 32_768
		info.MaxOutput = 8192
	default:
		info.MaxOutput = 8192
	}
	return info
}
