package textcall

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// Random calls come back as they were from every form.
func TestRoundTrip(t *testing.T) {
	for _, form := range modeltest.TextForms() {
		t.Run(string(form), func(t *testing.T) {
			for seed := range uint64(200) {
				random := rand.New(rand.NewPCG(seed, 0))
				calls := randomCalls(random)
				prose := ""
				if !form.StandsAlone() && seed%2 == 0 {
					prose = "Two things:"
				}
				reply := prose + form.Write(calls)

				reading := Read(reply, Setting{Tools: offered})
				if !sameCalls(reading.Calls, calls) || reading.Prose != prose {
					t.Fatalf("seed %d: %s\ngives %s, prose %q and problem %v\nwant %v",
						seed, reply, describe(reading.Calls), reading.Prose, reading.Problem, calls)
				}
				if shown, _ := streamInPieces(reply, 1+random.IntN(9)); shown != prose {
					t.Fatalf("seed %d: %s\nshows %q", seed, reply, shown)
				}
			}
		})
	}
}

func randomCalls(random *rand.Rand) []modeltest.Call {
	var calls []modeltest.Call
	for range 1 + random.IntN(3) {
		arguments := map[string]any{
			"text":   randomText(random),
			"number": random.NormFloat64() * 1e3,
			"flag":   random.IntN(2) == 0,
			"list":   []any{randomValue(random, 3), randomValue(random, 3)},
			"object": map[string]any{"inner": randomValue(random, 3)},
		}
		for _, key := range []string{"text", "number", "flag", "list", "object"} {
			if random.IntN(3) == 0 {
				delete(arguments, key)
			}
		}
		calls = append(calls, modeltest.Call{Name: "mcp__db__put", Args: string(llm.JSON(arguments))})
	}
	return calls
}

func randomText(random *rand.Rand) string {
	pieces := []string{
		"a", "12", "true", "null", " ", "\n", "\r\n", "\t", `"`, "'", `\`, `\n`, "{", "}", "[", ")", ",", ";", "<", ">",
		"&lt;", "`", "\n```\n", "é", "😀", "｜", "<tool_call>", "</tool_call>", "</function>", "[TOOL_CALLS]", lsJSON,
	}
	var text strings.Builder
	for range random.IntN(6) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func randomValue(random *rand.Rand, depth int) any {
	switch kind := random.IntN(6); {
	case kind == 0 && depth > 0:
		return []any{randomValue(random, depth-1)}
	case kind == 1 && depth > 0:
		return map[string]any{"a": randomValue(random, depth-1), "b": []any{}}
	case kind == 2:
		return random.IntN(200) - 100
	case kind == 3:
		return nil
	default:
		return randomText(random)
	}
}

func sameCalls(got []Call, want []modeltest.Call) bool {
	return slices.EqualFunc(got, want, func(a Call, b modeltest.Call) bool {
		var first, second any
		decoded := json.Unmarshal(a.Arguments, &first) == nil && json.Unmarshal([]byte(b.Args), &second) == nil
		return decoded && a.Name == b.Name && reflect.DeepEqual(first, second)
	})
}

// Whatever a reply holds, only well-formed calls of offered tools come of it, an answer stays whole, and nothing
// comes of a reply that is marked as a quotation.
func FuzzRead(f *testing.F) {
	for seed, form := range modeltest.TextForms() {
		f.Add(form.Write(randomCalls(rand.New(rand.NewPCG(uint64(seed), 0)))))
	}
	f.Add("For example:\n" + fenced("json", lsJSON) + "\n> `" + lsHermes + "`")
	f.Add("<think>a" + lsHermes + "</think>\n~~~\n[shell(command='''\\ud83d''')]")

	f.Fuzz(func(t *testing.T, reply string) {
		setting := Setting{Tools: offered}
		reading := Read(DropStrayThought(reply), setting)
		for _, call := range reading.Calls {
			made := llm.NewCall("id", call.Name, string(call.Arguments))
			if !newToolSet(offered).has(call.Name) || made.Malformed != "" || reading.Problem != nil {
				t.Errorf("got %+v, with problem %v", made, reading.Problem)
			}
		}
		if reading.IsAnswer() && reading.Prose != DropStrayThought(reply) {
			t.Errorf("the answer has become %q", reading.Prose)
		}
		if !strings.HasSuffix(reply, CallsInThought(reply)) {
			t.Errorf("the thought does not end with %q", CallsInThought(reply))
		}

		fence := "```" + strings.Repeat("`", strings.Count(reply, "`"))
		if quoted := Read(fence+QuotingFence+"\n"+reply+"\n"+fence, setting); !quoted.IsAnswer() {
			t.Errorf("in a fence it gives %s and problem %v", describe(quoted.Calls), quoted.Problem)
		}
	})
}

// A stream loses nothing but a stray tag at its start, however it is cut.
func FuzzStream(f *testing.F) {
	f.Add(" </think>\n[a <tool_cal <｜tool▁call▁begin｜>", uint8(2))

	f.Fuzz(func(t *testing.T, reply string, size uint8) {
		if !utf8.ValidString(reply) {
			return
		}
		want := reply
		if after, stray := strings.CutPrefix(strings.TrimLeft(reply, whitespace), thinkCloser); stray {
			want = strings.TrimLeft(after, whitespace)
		}
		shown, held := streamInPieces(reply, int(size)+1)
		if strings.TrimSpace(shown+held) != strings.TrimSpace(want) || hasMarker(shown) {
			t.Errorf("it shows %q and holds %q", shown, held)
		}
	})
}
