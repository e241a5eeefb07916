package llm

import (
	"slices"

	"github.com/bamboo/bamboo/internal/text"
)

// A refusal over images says little of the server, since one bad file may have caused it. So all of these
// workarounds are personal.

func sendOnlyText(*Request, string) *workaround {
	return &workaround{
		warning:  "cannot see images, so they are left out",
		apply:    func(r *Request) { r.TextOnly = true },
		personal: true,
	}
}

// shrinkImages sends every image from now on as a small JPEG, which all servers can load.
func shrinkImages(*Request, string) *workaround {
	small := map[*Image]*Image{}
	shrink := func(original *Image) Part {
		if small[original] == nil {
			small[original] = original.shrunk()
		}
		return Part{Image: small[original]}
	}
	return &workaround{
		warning:  "refuses the images as they are, so they are sent as smaller JPEGs",
		apply:    func(r *Request) { r.replaceImages(shrink) },
		personal: true,
	}
}

// omitOlderImages keeps only the newest image.
func omitOlderImages(refused *Request, _ string) *workaround {
	images := refused.images()
	if len(images) < 2 {
		return nil
	}
	return omitThese(images[:len(images)-1], "refuses the images together, so all but the newest are left out")
}

// omitImages leaves out the images so far. Later ones get their own chance.
func omitImages(refused *Request, _ string) *workaround {
	return omitThese(refused.images(), "refuses an image, so it is left out")
}

func omitThese(images []*Image, warning string) *workaround {
	replace := func(image *Image) Part {
		if slices.Contains(images, image) {
			return Part{Text: text.ImageRefused.With()}
		}
		return Part{Image: image}
	}
	return &workaround{warning: warning, apply: func(r *Request) { r.replaceImages(replace) }, personal: true}
}

// HasNewImage reports whether the request has gained an image since the last reply.
func (r *Request) HasNewImage() bool {
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == Assistant {
			return false
		}
		if message.HasImage() {
			return true
		}
	}
	return false
}

func (r *Request) images() []*Image {
	var images []*Image
	for _, message := range r.Messages {
		for _, part := range message.Parts {
			if part.Image != nil {
				images = append(images, part.Image)
			}
		}
	}
	return images
}

// replaceImages gives the request copies of the messages that have images, with other parts in their place.
func (r *Request) replaceImages(replace func(*Image) Part) {
	r.Messages = slices.Clone(r.Messages)
	for i, message := range r.Messages {
		if message.HasImage() {
			r.Messages[i] = message.WithImagesAs(replace)
		}
	}
}
