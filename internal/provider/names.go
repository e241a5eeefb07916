package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
)

// This file helps a person who is choosing a model.

// Qualify gives a bare id its vendor if the table has it, and otherwise the provider that is in use.
func Qualify(name, providerInUse string) string {
	if strings.Contains(name, "/") {
		return name
	}
	known, isKnown := lookUp(name)
	isVendor := slices.ContainsFunc(Catalog(), func(entry CatalogEntry) bool { return entry.Provider == providerInUse })
	switch {
	case isKnown && (isVendor || providerInUse == ""):
		return known.Provider + "/" + name
	case providerInUse != "":
		return providerInUse + "/" + name
	default:
		return name
	}
}

// Doubt returns a warning if a model is not among those of its vendor in the table, and otherwise "".
func Doubt(name string) string {
	vendor, id, _ := strings.Cut(name, "/")
	var ids []string
	for _, known := range Catalog() {
		if known.Provider == vendor {
			ids = append(ids, known.ID)
		}
	}
	if _, isKnown := lookUp(id); isKnown || len(ids) == 0 {
		return ""
	}

	doubt := fmt.Sprintf("%s is not a model that bamboo knows, so it may not exist", name)
	if meant, isNear := text.Nearest(id, ids); isNear {
		doubt += fmt.Sprintf("; did you mean %s/%s?", vendor, meant)
	}
	return doubt
}

// Usable lists the models that could be asked now: the table's of each vendor that has a key, those that the profile
// describes, and those that a server of one's own lists.
func (r Resolver) Usable(ctx context.Context) []string {
	names := slices.Sorted(maps.Keys(r.Profile.Models))
	for _, p := range All(r.Profile) {
		before := len(names)
		for _, known := range Catalog() {
			if known.Provider == p.Name && p.HasKey() {
				names = append(names, p.Name+"/"+known.ID)
			}
		}
		if strings.HasPrefix(r.Profile.Model, p.Name+"/") {
			p.SetBaseURL(r.BaseURL)
		}
		if len(names) > before || p.BaseURL == "" || !p.HasKey() && !p.KeyOptional {
			continue
		}
		served, _ := r.List(ctx, &p) // Most machines run no local server.
		for _, model := range served {
			names = append(names, p.Name+"/"+model.ID)
		}
	}

	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		isRepeat := seen[name]
		seen[name] = true
		return isRepeat
	})
}
