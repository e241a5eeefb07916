package tools

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bamboo/bamboo/internal/llm"
)

// A session that is resumed must be offered the tools that it had, byte for byte.
func TestASchemaIsWrittenAsTheLibraryWritesIt(t *testing.T) {
	type edit struct {
		Old string `json:"old" jsonschema:"the \"text\" to find"`
		All bool   `json:"all,omitempty"`
	}
	type plain struct {
		Path    string            `json:"path" jsonschema:"<a> & é"`
		Edits   []edit            `json:"edits" jsonschema:"the edits"`
		Headers map[string]string `json:"headers,omitempty"`
		Limit   int               `json:"a<b,omitempty"`
		Empty   struct{}          `json:"empty"`
	}
	type unusual struct {
		edit
		Small   uint8             `json:"small"`
		Pointer *edit             `json:"pointer"`
		Any     any               `json:"any"`
		Values  map[string]any    `json:"values"`
		Scalars []json.RawMessage `json:"scalars"`
		Pair    [2]float64        `json:"pair"`
		When    time.Time         `json:"when"`
	}

	for _, schema := range []*jsonschema.Schema{schemaOf[struct{}](), schemaOf[plain](), schemaOf[unusual]()} {
		if !isPlain(*schema) {
			t.Errorf("the library was left all of %s", llm.JSON(schema))
		}
		if got, want := string(schemaJSON(schema)), string(llm.JSON(schema)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
