package atif

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// content is text and images. In JSON it is one string unless it has an image.
type content []part

type part struct {
	Type   string       `json:"type"`
	Text   *string      `json:"text,omitempty"`
	Source *imageSource `json:"source,omitempty"`
}

type imageSource struct {
	MediaType string `json:"media_type"`
	Path      string `json:"path"`
}

func plain(words string) content { return content{{Type: "text", Text: &words}} }

func (c content) text() string {
	var texts []string
	for _, piece := range c {
		if piece.Text != nil {
			texts = append(texts, *piece.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

func (c content) MarshalJSON() ([]byte, error) {
	if slices.ContainsFunc(c, func(piece part) bool { return piece.Source != nil }) {
		return llm.JSON([]part(c)), nil
	}
	return llm.JSON(c.text()), nil
}

// imageExtensions has the types of image that the format allows.
var imageExtensions = map[string]string{
	"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp",
}

// contentOf converts the parts of a message. The format holds an image only as the path of a file, so each is saved
// in imageDir. If that is empty, a note stands for it.
func contentOf(parts []llm.Part, imageDir string) (content, error) {
	var converted content
	for _, piece := range parts {
		image := piece.Image
		switch {
		case image == nil:
			converted = append(converted, plain(piece.Text)...)
		case imageDir == "" || imageExtensions[image.MediaType] == "":
			note := fmt.Sprintf("[an image: %s, %s]", image.MediaType, text.Size(len(image.Data)))
			converted = append(converted, plain(note)...)
		default:
			path, err := saveImage(image, imageDir)
			if err != nil {
				return nil, fmt.Errorf("cannot save an image: %w", err)
			}
			source := &imageSource{MediaType: image.MediaType, Path: filepath.ToSlash(path)}
			converted = append(converted, part{Type: "image", Source: source})
		}
	}
	return converted, nil
}

// saveImage names the file after its content, so it never takes the place of another.
func saveImage(image *llm.Image, dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	digest := sha256.Sum256(image.Data)
	path := filepath.Join(dir, fmt.Sprintf("%x%s", digest[:16], imageExtensions[image.MediaType]))
	return path, os.WriteFile(path, image.Data, 0o644)
}

// reasoningPaths are where the protocols keep readable reasoning in an item of a reply.
var reasoningPaths = []string{"thinking", "summary.#.text", "reasoning_content", "reasoning"}

func reasoningIn(native *llm.Native) string {
	if native == nil {
		return ""
	}
	var thoughts []string
	for _, item := range native.Items {
		for _, path := range reasoningPaths {
			for _, thought := range gjson.GetBytes(item, path).Array() {
				if thought.Str != "" && !slices.Contains(thoughts, thought.Str) {
					thoughts = append(thoughts, thought.Str)
				}
			}
		}
	}
	return strings.Join(thoughts, "\n\n")
}
