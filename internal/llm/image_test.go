package llm

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"testing"
)

// sent returns the pixels that a model gets of a file, as a decoder that knows no metadata would see them.
func sent(t *testing.T, file []byte) image.Image {
	t.Helper()
	prepared, err := NewImage(file)
	if err != nil {
		t.Fatal(err)
	}
	pixels, format, err := image.Decode(bytes.NewReader(prepared.Data))
	if err != nil || "image/"+format != prepared.MediaType {
		t.Fatalf("%s was sent as %s: %v", format, prepared.MediaType, err)
	}
	return pixels
}

func checkColour(t *testing.T, pixels image.Image, x, y int, want color.RGBA) {
	t.Helper()
	const tolerance = 10
	got, _ := color.RGBAModel.Convert(pixels.At(x, y)).(color.RGBA)
	for _, pair := range [][2]uint8{{got.R, want.R}, {got.G, want.G}, {got.B, want.B}, {got.A, want.A}} {
		if max(pair[0], pair[1])-min(pair[0], pair[1]) > tolerance {
			t.Errorf("the pixel at %d,%d is %v, want %v", x, y, got, want)
			return
		}
	}
}

// A viewer shows each of these files 64 wide and 32 high, with quarters of red and green above blue and white.
// Pillow made them.
func TestImagesArriveAsAViewerShowsThem(t *testing.T) {
	files, err := filepath.Glob("testdata/quarters/*")
	if err != nil || len(files) == 0 {
		t.Fatalf("no samples: %v", err)
	}
	for _, name := range files {
		t.Run(filepath.Base(name), func(t *testing.T) {
			file, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			pixels := sent(t, file)
			if size := pixels.Bounds().Size(); size != image.Pt(64, 32) {
				t.Fatalf("the size is %v", size)
			}
			if model := pixels.ColorModel(); model != color.RGBAModel && model != color.YCbCrModel {
				t.Errorf("the pixels are a %T", pixels)
			}
			checkColour(t, pixels, 16, 8, color.RGBA{R: 255, A: 255})
			checkColour(t, pixels, 48, 8, color.RGBA{G: 255, A: 255})
			checkColour(t, pixels, 16, 24, color.RGBA{B: 255, A: 255})
			checkColour(t, pixels, 48, 24, color.RGBA{R: 255, G: 255, B: 255, A: 255})

			// No part of a file may cause a panic.
			for length := range file {
				_, _ = NewImage(file[:length])
			}
		})
	}
}

func TestSixteenBitsBecomeEight(t *testing.T) {
	deep := image.NewGray16(image.Rect(0, 0, 1, 1))
	deep.SetGray16(0, 0, color.Gray16{Y: 0x8000})
	var file bytes.Buffer
	if err := png.Encode(&file, deep); err != nil {
		t.Fatal(err)
	}
	if got, want := sent(t, file.Bytes()).At(0, 0), (color.RGBA{R: 0x80, G: 0x80, B: 0x80, A: 0xff}); got != want {
		t.Errorf("the pixel is %#v", got)
	}
}

func TestInkStaysVisibleOnATransparentImage(t *testing.T) {
	white := color.RGBA{R: 255, G: 255, B: 255, A: 255}
	backgrounds := map[color.RGBA]color.RGBA{
		{A: 255}: white,
		white:    {R: 0x30, G: 0x30, B: 0x30, A: 255},
	}
	for ink, want := range backgrounds {
		logo := image.NewNRGBA(image.Rect(0, 0, 2, 1))
		logo.Set(0, 0, ink)
		var file bytes.Buffer
		if err := png.Encode(&file, logo); err != nil {
			t.Fatal(err)
		}
		pixels := sent(t, file.Bytes())
		checkColour(t, pixels, 0, 0, ink)
		checkColour(t, pixels, 1, 0, want)
	}
}
