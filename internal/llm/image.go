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
	"slices"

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
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(data))
}

// NewImage checks an image file and scales it down if a provider would refuse it. A bad image
// must be caught here: once in the history, it would fail every later request.
func NewImage(data []byte) (*Image, error) {
	data = withoutBadNotes(data)
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && size.Width*size.Height > maxImagePixels {
		return nil, fmt.Errorf("the image is %d×%d, over the limit of 100 megapixels; scale it down", size.Width, size.Height)
	}
	src, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("the image is damaged (%w); save it again as PNG or JPEG", err)
	}
	longest := max(size.Width, size.Height)
	if longest <= maxImageSide && len(data) <= maxImageBytes {
		return &Image{"image/" + format, data}, nil
	}
	for side := min(longest, maxImageSide); ; side = side * 3 / 4 {
		dst := image.NewRGBA(image.Rect(0, 0, max(size.Width*side/longest, 1), max(size.Height*side/longest, 1)))
		draw.Draw(dst, dst.Rect, image.White, image.Point{}, draw.Src) // JPEG has no transparency
		draw.BiLinear.Scale(dst, dst.Rect, src, src.Bounds(), draw.Over, nil)
		var out bytes.Buffer
		if format != "jpeg" && png.Encode(&out, dst) == nil && out.Len() <= maxImageBytes {
			return &Image{"image/png", out.Bytes()}, nil
		}
		out.Reset()
		if err := jpeg.Encode(&out, dst, &jpeg.Options{Quality: 85}); err != nil || out.Len() <= maxImageBytes {
			return &Image{"image/jpeg", out.Bytes()}, err
		}
	}
}

// withoutBadNotes drops a PNG's optional chunks whose checksums are wrong. Viewers pass over those,
// so such files are about, and Go's decoder refuses them.
func withoutBadNotes(data []byte) []byte {
	const signature, framing, optional = "\x89PNG\r\n\x1a\n", 12, 0x20
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG {
		return data
	}
	kept := []byte(signature)
	for len(rest) >= framing && int64(binary.BigEndian.Uint32(rest)) <= int64(len(rest)-framing) {
		end := int(binary.BigEndian.Uint32(rest)) + framing
		if rest[4]&optional == 0 || crc32.ChecksumIEEE(rest[4:end-4]) == binary.BigEndian.Uint32(rest[end-4:]) {
			kept = append(kept, rest[:end]...)
		}
		rest = rest[end:]
	}
	return append(kept, rest...)
}
