package llm

import (
	"image"
	"image/color"

	"golang.org/x/image/draw"
)

// picture is a decoded image, with what a viewer needs to know to show it.
type picture struct {
	pixels image.Image
	// canvas is larger than the pixels if they are a frame of an animation.
	canvas      image.Rectangle
	format      string
	orientation orientation
}

// isPlain reports whether every decoder would show the file as a viewer does. Model servers may ignore an
// orientation, put black behind what is transparent, clip 16 bits to 8, invert CMYK, or refuse an animation
// or any WebP.
func (p picture) isPlain() bool {
	if p.orientation != (orientation{}) || p.format == "gif" || p.format == "webp" || !p.isOpaque() {
		return false
	}
	switch p.pixels.(type) {
	case *image.Gray16, *image.RGBA64, *image.NRGBA64, *image.CMYK:
		return false
	default:
		return true
	}
}

func (p picture) isOpaque() bool {
	pixels, canTell := p.pixels.(interface{ Opaque() bool })
	return canTell && pixels.Opaque()
}

// render draws the picture upright and opaque, with so many pixels on its longest side.
func (p picture) render(side int) *image.RGBA {
	longest := max(p.canvas.Dx(), p.canvas.Dy())
	scale := func(area image.Rectangle) image.Rectangle {
		corner := area.Min.Mul(side).Div(longest)
		size := area.Size().Mul(side).Div(longest)
		return image.Rect(0, 0, max(size.X, 1), max(size.Y, 1)).Add(corner)
	}

	layer := image.NewRGBA(scale(p.canvas))
	bounds := p.pixels.Bounds()
	if side == longest {
		draw.Draw(layer, bounds, p.pixels, bounds.Min, draw.Src)
	} else {
		draw.BiLinear.Scale(layer, scale(bounds), p.pixels, bounds, draw.Src, nil)
	}

	flat := image.NewRGBA(layer.Rect)
	draw.Draw(flat, flat.Rect, backgroundFor(layer), image.Point{}, draw.Src)
	draw.Draw(flat, flat.Rect, layer, image.Point{}, draw.Over)
	return p.orientation.apply(flat)
}

// backgroundFor returns white, unless nothing would show on that, as of a logo that was made for a dark page.
func backgroundFor(layer *image.RGBA) image.Image {
	const paleEighths = 7

	isEmpty := true
	for i := 0; i < len(layer.Pix); i += 4 {
		// The colours are already multiplied by the alpha, so white is equal to that.
		darkest := int(min(layer.Pix[i], layer.Pix[i+1], layer.Pix[i+2]))
		alpha := int(layer.Pix[i+3])
		if alpha < 0x20 {
			continue
		}
		if darkest*8 < alpha*paleEighths {
			return image.White
		}
		isEmpty = false
	}
	if isEmpty {
		return image.White
	}
	return image.NewUniform(color.Gray{Y: 0x30})
}

// widenVideoRange corrects the colours of a lossy WebP. Its samples span 16 to 235, as in video, and the image
// package takes them to span 0 to 255, as in JPEG.
func widenVideoRange(pixels image.Image) {
	var planes *image.YCbCr
	switch typed := pixels.(type) {
	case *image.YCbCr:
		planes = typed
	case *image.NYCbCrA:
		planes = &typed.YCbCr
	default:
		return
	}

	for i, luma := range planes.Y {
		planes.Y[i] = clampToByte((int(luma) - 16) * 255 / 219)
	}
	for _, plane := range [][]byte{planes.Cb, planes.Cr} {
		for i, chroma := range plane {
			plane[i] = clampToByte((int(chroma)-128)*255/224 + 128)
		}
	}
}

func clampToByte(value int) byte { return byte(min(max(value, 0), 255)) }

// orientation says where each pixel that is shown comes from in the stored image. The zero value is upright.
type orientation struct {
	transposed bool
	fromRight  bool
	fromBottom bool
}

// orientations are by their numbers in EXIF.
var orientations = [...]orientation{
	2: {fromRight: true},
	3: {fromRight: true, fromBottom: true},
	4: {fromBottom: true},
	5: {transposed: true},
	6: {transposed: true, fromBottom: true},
	7: {transposed: true, fromRight: true, fromBottom: true},
	8: {transposed: true, fromRight: true},
}

func (o orientation) apply(stored *image.RGBA) *image.RGBA {
	if o == (orientation{}) {
		return stored
	}
	width, height := stored.Rect.Dx(), stored.Rect.Dy()
	shown := image.NewRGBA(stored.Rect)
	if o.transposed {
		shown = image.NewRGBA(image.Rect(0, 0, height, width))
	}

	for y := range shown.Rect.Dy() {
		for x := range shown.Rect.Dx() {
			from := image.Pt(x, y)
			if o.transposed {
				from = image.Pt(y, x)
			}
			if o.fromRight {
				from.X = width - 1 - from.X
			}
			if o.fromBottom {
				from.Y = height - 1 - from.Y
			}
			shown.SetRGBA(x, y, stored.RGBAAt(from.X, from.Y))
		}
	}
	return shown
}
