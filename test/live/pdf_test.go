//go:build live

package live

import (
	"strings"
	"testing"
)

const twoPages = `%PDF-1.1
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R 5 0 R]/Count 2/MediaBox[0 0 300 100]
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Contents 4 0 R>> endobj
4 0 obj <</Length 49>> stream
BT /F 12 Tf 10 50 Td (Rotate the keys yearly) Tj ET
endstream endobj
5 0 obj <</Type/Page/Parent 2 0 R/Contents 6 0 R>> endobj
6 0 obj <</Length 49>> stream
BT /F 12 Tf 10 50 Td (Pay with card\0551234) Tj ET
endstream endobj
trailer <</Root 1 0 R>>`

func TestReadingAPDF(t *testing.T) {
	w := newWorkspace(t, "guardrails: [{match: 'card-[0-9]+'}]")
	w.write("keys.pdf", twoPages)
	w.write("torn.pdf", "%PDF-1.7\n")
	read := func(code int, args string, flags ...string) string {
		return w.expect(code, append([]string{"tools", "call", "file_read", args}, flags...)...)
	}

	inOrder(t, read(0, `{"file_path": "keys.pdf", "limit": 1}`), "1\tRotate the keys yearly", "continue with offset 2")
	second := read(0, `{"file_path": "keys.pdf", "offset": 2}`, "--permission-mode", "read-only")
	if want := "2\t[page 2] Pay with [redacted]"; strings.TrimSpace(second) != want {
		t.Errorf("got %q, want %q", second, want)
	}
	inOrder(t, read(1, `{"file_path": "torn.pdf"}`), "pdftotext could not read it", "Syntax Error")
	read(4, `{"file_path": "keys.pdf"}`, "--deny", "read(*.pdf)")
}
