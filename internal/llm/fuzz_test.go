package llm

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// Whatever a server answers, its error has a message that is short and safe to print on one line.
func FuzzErrorsArePrintable(f *testing.F) {
	f.Add([]byte(`[{"error":{"message":"prompt is too long","code":429}}]`), "Wed, 21 Oct 2037 07:28:00 GMT")
	f.Add([]byte(`{"error":{"message":" "}}`), "1e99")
	f.Add([]byte(`{"message":"two\nlines"}`), "-1")
	f.Add([]byte("\x1b[2J\x00 and a broken \xff"), "")
	f.Add(bytes.Repeat([]byte("中"), 500), "0")

	f.Fuzz(func(t *testing.T, body []byte, retryAfter string) {
		for _, status := range []int{0, http.StatusInternalServerError} {
			message := Classify(status, http.Header{"Retry-After": {retryAfter}}, body).Message

			if strings.TrimSpace(message) == "" {
				t.Errorf("the message is blank for status %d", status)
			}
			if len(message) > 1000 {
				t.Errorf("the message has %d bytes", len(message))
			}
			if !utf8.ValidString(message) {
				t.Errorf("%q is not UTF-8", message)
			}
			if strings.ContainsFunc(message, func(r rune) bool { return r < ' ' }) {
				t.Errorf("%q holds a control character", message)
			}
		}
	})
}

// However a server wraps its message, the error says the same as for the message alone.
func FuzzErrorsAreUnwrapped(f *testing.F) {
	f.Add("prompt is too long")
	f.Add(`{"message":"only a quotation"}`)

	f.Fuzz(func(t *testing.T, message string) {
		if message == "" {
			t.Skip("an object with no message is shown as it is")
		}
		quoted := string(JSON(message))
		want := Classify(400, nil, []byte(quoted)).Message

		for _, body := range []string{
			`{"message":` + quoted + `}`,
			`{"error":` + quoted + `}`,
			`{"error":{"code":"c","message":` + quoted + `}}`,
			`[{"error":{"code":400,"message":` + quoted + `}}]`,
		} {
			if got := Classify(400, nil, []byte(body)).Message; got != want {
				t.Errorf("%s says %q, want %q", body, got, want)
			}
		}
	})
}

// Of the chunks of a PNG, exactly those are dropped that are both optional and damaged. Nothing is
// dropped from a chunk that is cut short, and no data makes the reader panic.
func FuzzPNGChunks(f *testing.F) {
	f.Add([]byte("Comment\x00hello"), uint32(1))
	f.Add([]byte{}, uint32(1<<31))
	f.Add([]byte("\xff\xff\xff\xfftEXta\x00\x00\x00\x00"), uint32(7))

	file := blankPNG(f, 1, 1)
	headerEnd := len(pngSignature) + pngChunkFraming + 13 // the IHDR chunk holds 13 bytes
	header, rest := file[:headerEnd], file[headerEnd:]

	f.Fuzz(func(t *testing.T, content []byte, damage uint32) {
		damage = max(damage, 1)
		damaged := pngChunk("tEXt", content, damage)

		unchanged := map[string][]byte{
			"a sound optional chunk":   slices.Concat(header, pngChunk("tEXt", content, 0), rest),
			"a damaged required chunk": slices.Concat(header, pngChunk("PLTE", content, damage), rest),
			"a chunk that is cut":      slices.Concat(header, damaged[:len(damaged)-1]),
			"no PNG signature":         slices.Concat([]byte("GIF89a.."), damaged),
		}
		for name, data := range unchanged {
			if got := dropDamagedOptionalChunks(data); !bytes.Equal(got, data) {
				t.Errorf("a file with %s became %q", name, got)
			}
		}

		mended, err := NewImage(slices.Concat(header, damaged, rest))
		if err != nil {
			t.Fatalf("a file with a damaged optional chunk was refused: %v", err)
		}
		if !bytes.Equal(mended.Data, file) {
			t.Errorf("a file with a damaged optional chunk became %q, want %q", mended.Data, file)
		}

		if got := dropDamagedOptionalChunks(slices.Concat(header, content)); !bytes.HasPrefix(got, header) {
			t.Errorf("the data after the header changed the header, to %q", got)
		}
	})
}

// pngChunk returns a chunk whose checksum is wrong in the bits that are set in damage.
func pngChunk(kind string, content []byte, damage uint32) []byte {
	checked := slices.Concat([]byte(kind), content)

	chunk := binary.BigEndian.AppendUint32(nil, uint32(len(content)))
	chunk = append(chunk, checked...)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(checked)^damage)
}
