package llm

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // registers the decoder
	"image/jpeg"
	"image/png"
	"net/http"

	_ "golang.org/x/image/webp" // registers the decoder
)

// MaxImageFile is the size of the largest image file that is read.
const MaxImageFile = 20e6

const (
	maxImageSide   = 2000
	maxImageBytes  = 3_300_000 // 4.4 MB in base64
	maxImagePixels = 100e6     // bounds the memory of decoding
	// shrunkImageSide is for a server that has refused an image within those limits.
	shrunkImageSide = 1024
)

// Image is a picture that every provider accepts.
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// URL returns the image as a data URL.
func (i *Image) URL() string {
	return "data:" + i.MediaType + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

// IsImage reports whether data starts like a PNG, JPEG, GIF or WebP file.
func IsImage(data []byte) bool {
	switch http.DetectContentType(data) {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return true
	default:
		return false
	}
}

// NewImage checks an image file, and redraws it if a provider would refuse it or a model might not see it as a
// person does. A bad image must be caught here: once in the history, it would fail every later request.
func NewImage(data []byte) (*Image, error) {
	data = firstWebPFrame(dropDamagedOptionalChunks(data))

	// The header is read first, so that a huge image is refused before it takes any memory.
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && size.Width*size.Height > maxImagePixels {
		return nil, fmt.Errorf("the image is %d×%d, over the limit of 100 megapixels; scale it down",
			size.Width, size.Height)
	}
	pixels, _, err := image.Decode(bytes.NewReader(data))
	if err == nil && pixels.Bounds().Empty() {
		err = errors.New("it has no pixels")
	}
	if err != nil {
		return nil, fmt.Errorf("the image is damaged (%w); save it again as PNG or JPEG", err)
	}

	decoded := picture{
		pixels:      pixels,
		canvas:      image.Rect(0, 0, size.Width, size.Height),
		format:      format,
		orientation: orientationOf(data, format),
	}
	if max(size.Width, size.Height) <= maxImageSide && len(data) <= maxImageBytes && decoded.isPlain() {
		return &Image{MediaType: "image/" + format, Data: data}, nil
	}
	if format == "webp" {
		widenVideoRange(pixels)
	}
	return redraw(decoded)
}

// shrunk returns the image as a small JPEG. It returns the image itself if it is one already, or cannot be decoded.
func (i *Image) shrunk() *Image {
	pixels, format, err := image.Decode(bytes.NewReader(i.Data))
	if err != nil {
		return i
	}
	longest := max(pixels.Bounds().Dx(), pixels.Bounds().Dy())
	if format == "jpeg" && longest <= shrunkImageSide {
		return i
	}

	decoded := picture{pixels: pixels, canvas: pixels.Bounds(), format: format}
	var file bytes.Buffer
	if err := jpeg.Encode(&file, decoded.render(min(longest, shrunkImageSide)), nil); err != nil {
		return i
	}
	return &Image{MediaType: "image/jpeg", Data: file.Bytes()}
}

// redraw encodes a picture at the largest size that is within the limits of side and bytes. At each size it
// tries PNG before JPEG, unless the original was a JPEG.
func redraw(original picture) (*Image, error) {
	longest := max(original.canvas.Dx(), original.canvas.Dy())
	for side := min(longest, maxImageSide); ; side = side * 3 / 4 {
		drawn := original.render(side)

		var file bytes.Buffer
		if original.format != "jpeg" {
			err := png.Encode(&file, drawn)
			if err == nil && file.Len() <= maxImageBytes {
				return &Image{MediaType: "image/png", Data: file.Bytes()}, nil
			}
			file.Reset()
		}

		if err := jpeg.Encode(&file, drawn, &jpeg.Options{Quality: 85}); err != nil {
			return nil, err
		}
		if file.Len() <= maxImageBytes {
			return &Image{MediaType: "image/jpeg", Data: file.Bytes()}, nil
		}
	}
}
