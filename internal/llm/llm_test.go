package llm

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"strings"
	"testing"
)

func TestCost(t *testing.T) {
	price := Price{
		Input:      2,
		Output:     10,
		CacheRead:  0.1,
		CacheWrite: 2.5,
		LongWrite:  4,
		Tier:       Tier{Above: 272_000, Input: 2, Output: 1.5},
	}
	tests := []struct {
		usage Usage
		cache Cache
		want  float64
	}{
		{usage: Usage{Input: 1000, Output: 1000, CacheRead: 1000, CacheWrite: 1000}, cache: CacheShort, want: 0.0146},
		{usage: Usage{CacheWrite: 1000}, cache: CacheLong, want: 0.004},
		{usage: Usage{Input: 100_000, CacheRead: 200_000, Output: 1000}, cache: CacheShort, want: 0.455},
	}
	for _, test := range tests {
		if got := price.Cost(test.usage, test.cache); math.Abs(got-test.want) > 1e-9 {
			t.Errorf("%+v costs %v, want %v", test.usage, got, test.want)
		}
	}
}

// blankPNG returns the file of a black image.
func blankPNG(t testing.TB, width, height int) []byte {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, width, height))); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestLargeImagesAreScaled(t *testing.T) {
	scaled, err := NewImage(blankPNG(t, 4000, 100))
	if err != nil {
		t.Fatal(err)
	}
	size, err := png.DecodeConfig(bytes.NewReader(scaled.Data))
	if err != nil {
		t.Fatal(err)
	}
	if size.Width != 2000 || size.Height != 50 {
		t.Errorf("the image is %d×%d, want 2000×50", size.Width, size.Height)
	}
}

func TestTruncatedImagesAreRefused(t *testing.T) {
	if _, err := NewImage(blankPNG(t, 4000, 100)[:100]); err == nil {
		t.Error("the first 100 bytes of an image were accepted")
	}
}

func TestChineseIsNotUnderestimated(t *testing.T) {
	if got := EstimateTokens(strings.Repeat("word", 100)); got != 100 {
		t.Errorf("400 English letters are %d tokens, want 100", got)
	}
	if got := EstimateTokens(strings.Repeat("中文", 200)); got != 400 {
		t.Errorf("400 Chinese characters are %d tokens, want 400", got)
	}
}

func TestHalfASurrogatePairIsNotSentBack(t *testing.T) {
	call := NewCall("1", "t", `{"half": "\ud83d", "whole": "\ud83d\ude00"}`)

	const want = `{"half":"` + "\ufffd" + `","whole":"\ud83d\ude00"}`
	if string(call.Input) != want {
		t.Errorf("got %s, want %s", call.Input, want)
	}
}
