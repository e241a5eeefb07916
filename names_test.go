package bamboo_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo"
	"github.com/bamboo/bamboo/internal/modeltest"
)

type orderLine struct {
	Count int  `json:"count"`
	Gift  bool `json:"gift"`
}

type order struct {
	ShopID int         `json:"shop_id"`
	Note   string      `json:"note"`
	Lines  []orderLine `json:"lines"`
}

// The server is the official SDK's, which refuses arguments that do not fit its schema.
func TestArgumentsAreConvertedByTheSchema(t *testing.T) {
	received := make(chan order, 2)
	local := bamboo.NewTool("place_order", "", func(_ context.Context, placed order) (string, error) {
		received <- placed
		return "placed", nil
	})
	remote := sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)
	sdk.AddTool(remote, &sdk.Tool{Name: "order"},
		func(_ context.Context, _ *sdk.CallToolRequest, placed order) (*sdk.CallToolResult, any, error) {
			received <- placed
			return &sdk.CallToolResult{}, nil, nil
		})
	shop := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return remote }, nil))
	t.Cleanup(shop.Close)

	const written = `{"shopId": "3", "note": "7", "lines": "[{\"count\": \"2\", \"gift\": \"True\"}]"}`
	calls := []modeltest.Call{{Name: "PlaceOrder", Args: written}, {Name: "shop_order", Args: written}}
	script := &modeltest.Script{Turns: []modeltest.Turn{{Calls: calls}, {Text: "done"}}}
	model := modeltest.Start(script.Next)
	t.Cleanup(model.Close)
	t.Setenv("ANTHROPIC_API_KEY", "scripted")
	t.Setenv("ANTHROPIC_BASE_URL", model.URL)

	agent := newAgent(t,
		bamboo.WithModel("anthropic/claude-sonnet-5-6"),
		bamboo.WithTools(local),
		bamboo.WithMCPServer("shop", bamboo.MCPServer{URL: shop.URL}),
		bamboo.Set("permissions.allow", "mcp__shop__order"),
	)
	_, err := agent.Run(t.Context(), "Order.")
	must(t, err)

	if len(received) != len(calls) {
		t.Fatalf("%d of the calls arrived", len(received))
	}
	want := order{ShopID: 3, Note: "7", Lines: []orderLine{{Count: 2, Gift: true}}}
	for range calls {
		if got := <-received; !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
