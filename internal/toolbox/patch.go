package toolbox

import (
	"slices"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/tools"
)

// hasPatch reports whether apply_patch is among the built-in tools. A program that embeds bamboo may have its own.
func (b *Toolbox) hasPatch() bool {
	return b.Config.Profile.Tools.Patch != "never" && !slices.Contains(b.options.Tools.Names(), tools.ApplyPatch)
}

// patchTool returns the built-in apply_patch among the gate's tools, or nil.
func (b *Toolbox) patchTool() *tools.Tool {
	i := slices.IndexFunc(b.Gate.Tools, func(tool tools.Tool) bool { return tool.Name == tools.ApplyPatch })
	if i < 0 || !b.hasPatch() {
		return nil
	}
	return &b.Gate.Tools[i]
}

// connectPatch has the shell hand over the lines that run apply_patch. Until a conversation settles whether that tool
// is offered, it can be called by name.
func (b *Toolbox) connectPatch() {
	patch := b.patchTool()
	if patch == nil {
		return
	}
	patch.Unlisted = !b.suitsPatch(b.Config.Profile.Model)
	for i, tool := range b.Gate.Tools {
		if tool.Name == "shell" {
			b.Gate.Tools[i].Forward = b.files.PatchInShell
		}
	}
}

// suitsPatch reports whether a model is offered apply_patch. Any is if it has no other way to edit.
func (b *Toolbox) suitsPatch(model string) bool {
	isOnlyWay := !slices.Contains(b.Gate.Tools.Names(), "file_edit")
	isTrained := llm.KnowsPatches(model) || llm.KnowsPatches(b.Config.Profile.Models[model].Like)
	return b.Config.Profile.Tools.Patch == "always" || isTrained || isOnlyWay
}

// settlePatch leaves a model that is not offered apply_patch only the shell line.
func (b *Toolbox) settlePatch(offered bool) {
	if patch := b.patchTool(); patch != nil {
		patch.Unlisted = !offered
		patch.OnlyForwarded = !offered
	}
}
