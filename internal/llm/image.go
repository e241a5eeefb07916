package llm

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	_ "image/gif" // registers the decoder
	"image/jpeg"
	"image/png"
	"net/http"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // registers the decoder
)

// MaxImageFile is the size of the largest image file that is read.
const MaxImageFile = 20e6

const (
	maxImageSide   = 2000
	maxImageBytes  = 3_300_000 // 4.4 MB in base64
	maxImagePixels = 100e6     // bounds the memory of decoding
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

// NewImage checks an image file and scales it down if a provider would refuse it. A bad image
// must be caught here: once in the history, it would fail every later request.
func NewImage(data []byte) (*Image, error) {
	data = dropDamagedOptionalChunks(data)

	// The header is read first, so that a huge image is refused before it takes any memory.
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && size.Width*size.Height > maxImagePixels {
		return nil, fmt.Errorf("the image is %d×%d, over the limit of 100 megapixels; scale it down",
			size.Width, size.Height)
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("the image is damaged (%w); save it again as PNG or JPEG", err)
	}

	if max(size.Width, size.Height) <= maxImageSide && len(data) <= maxImageBytes {
		return &Image{MediaType: "image/" + format, Data: data}, nil
	}
	return shrink(decoded, size, format)
}

// shrink scales an image down until it is within the limits of side and bytes. At each size it
// tries PNG before JPEG, unless the original was a JPEG.
func shrink(original image.Image, size image.Config, format string) (*Image, error) {
	longest := max(size.Width, size.Height)
	for side := min(longest, maxImageSide); ; side = side * 3 / 4 {
		width := max(size.Width*side/longest, 1)
		height := max(size.Height*side/longest, 1)
		scaled := scale(original, width, height)

		var file bytes.Buffer
		if format != "jpeg" {
			err := png.Encode(&file, scaled)
			if err == nil && file.Len() <= maxImageBytes {
				return &Image{MediaType: "image/png", Data: file.Bytes()}, nil
			}
			file.Reset()
		}

		if err := jpeg.Encode(&file, scaled, &jpeg.Options{Quality: 85}); err != nil {
			return nil, err
		}
		if file.Len() <= maxImageBytes {
			return &Image{MediaType: "image/jpeg", Data: file.Bytes()}, nil
		}
	}
}

// scale draws an image at another size. The background is white, since JPEG has no transparency.
func scale(original image.Image, width, height int) *image.RGBA {
	scaled := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(scaled, scaled.Rect, image.White, image.Point{}, draw.Src)
	draw.BiLinear.Scale(scaled, scaled.Rect, original, original.Bounds(), draw.Over, nil)
	return scaled
}

// A PNG file is a signature followed by chunks. A chunk is four bytes of length, four letters of
// type, the content, and a four-byte checksum of the type and content.
const (
	pngSignature    = "\x89PNG\r\n\x1a\n"
	pngChunkFraming = 12
	pngOptionalBit  = 0x20 // set in the first letter of an optional chunk's type
)

// dropDamagedOptionalChunks removes a PNG's optional chunks whose checksums are wrong. Go's decoder
// refuses such files, but viewers accept them, so people have them. Other data is returned as it is.
func dropDamagedOptionalChunks(data []byte) []byte {
	rest, isPNG := bytes.CutPrefix(data, []byte(pngSignature))
	if !isPNG {
		return data
	}

	kept := []byte(pngSignature)
	for len(rest) >= pngChunkFraming {
		size := int64(binary.BigEndian.Uint32(rest)) + pngChunkFraming
		if size > int64(len(rest)) {
			break
		}
		chunk := rest[:size]
		rest = rest[size:]

		typeAndContent := chunk[4 : size-4]
		checksum := binary.BigEndian.Uint32(chunk[size-4:])
		required := typeAndContent[0]&pngOptionalBit == 0
		if required || crc32.ChecksumIEEE(typeAndContent) == checksum {
			kept = append(kept, chunk...)
		}
	}
	return append(kept, rest...)
}
