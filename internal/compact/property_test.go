package compact

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/llm"
)

// conversation grows a random history.
type conversation struct {
	random   *rand.Rand
	messages []*llm.Message
	// serial makes each call's ID, and each request, different from the others.
	serial int
}

// text returns text whose size ranges from a few bytes to many kilobytes.
func (c *conversation) text() string {
	pieces := []string{"word ", "line\n", `"quoted\" `, "é", "漢"}
	return strings.Repeat(pieces[c.random.IntN(len(pieces))], 1+c.random.IntN(1<<c.random.IntN(12)))
}

func (c *conversation) addRequest() {
	c.serial++
	c.messages = append(c.messages, request(fmt.Sprintf("%d: %s", c.serial, c.text())))
}

// addRound adds a reply with reasoning and up to three calls, and their results.
func (c *conversation) addRound() {
	reply := &llm.Message{Role: llm.Assistant, Native: &llm.Native{Origin: "some model"}}
	results := &llm.Message{Role: llm.User}

	for range 1 + c.random.IntN(3) {
		c.serial++
		id := fmt.Sprintf("call-%d", c.serial)
		arguments := llm.JSON(map[string]string{"content": c.text()})
		reply.Calls = append(reply.Calls, llm.NewCall(id, "tool", string(arguments)))
		results.Results = append(results.Results, llm.Result{CallID: id, Text: c.text()})
	}
	if c.random.IntN(10) == 0 {
		results.Parts = []llm.Part{{Image: &llm.Image{MediaType: "image/png"}}}
	}
	c.messages = append(c.messages, reply, results)
}

// grow adds rounds, new turns, requests in the middle of a turn, and remarks of bamboo's own.
func (c *conversation) grow() {
	for range c.random.IntN(15) {
		switch c.random.IntN(10) {
		case 0:
			c.messages = append(c.messages, llm.Say(llm.Assistant, c.text()))
			c.addRequest()
		case 1:
			c.addRequest()
		case 2:
			c.messages = append(c.messages, llm.Say(llm.User, c.text()))
		default:
			c.addRound()
		}
	}
}

// summarise stands in for a model that often fails. What it is sent must be a valid conversation too.
func (c *conversation) summarise(t *testing.T, messages []*llm.Message) (string, error) {
	if err := Check(messages); err != nil {
		t.Errorf("the model was asked to summarise an invalid conversation: %v", err)
	}
	switch c.random.IntN(6) {
	case 0:
		return "", errors.New("the server is down")
	case 1:
		return "", &llm.Error{Fault: llm.FaultOverflow}
	default:
		return c.text(), nil
	}
}

// compactAndCheck compacts the conversation to a random limit, checks what must hold of every compaction,
// and returns the name of the last stage that ran.
func (c *conversation) compactAndCheck(t *testing.T) string {
	job := &Job{
		Original: c.messages,
		Limit:    100 + c.random.IntN(Size(c.messages)),
		Summarise: func(_ context.Context, messages []*llm.Message) (string, error) {
			return c.summarise(t, messages)
		},
	}
	job.Target = job.Limit / 2
	before := llm.JSON(c.messages)

	ran, _ := runStages(t.Context(), job, Stages()...)

	if !bytes.Equal(llm.JSON(c.messages), before) {
		t.Fatal("the original history was changed")
	}
	if err := Check(job.Messages); err != nil {
		t.Fatalf("after %q: %v", ran, err)
	}
	requests := Requests(c.messages)
	if !bytes.Equal(llm.JSON(Requests(job.Messages)), llm.JSON(requests)) {
		t.Fatalf("after %q, the requests are not as they were", ran)
	}
	if slices.ContainsFunc(job.Messages, func(m *llm.Message) bool { return m.Native != nil }) {
		t.Fatalf("after %q, a reply still has its reasoning", ran)
	}
	irreducible := Size(requests) + llm.Say(llm.User, droppedNote).Tokens()
	if size := Size(job.Messages); size > max(job.Limit, irreducible) {
		t.Fatalf("after %q, %d tokens are left, and the limit is %d", ran, size, job.Limit)
	}

	c.messages = job.Messages
	return ran[len(ran)-1]
}

func TestCompactionKeepsAnyConversationValid(t *testing.T) {
	endedAt := map[string]int{}
	for seed := range uint64(100) {
		t.Run(fmt.Sprintf("seed %d", seed), func(t *testing.T) {
			c := &conversation{random: rand.New(rand.NewPCG(seed, 0))}
			c.addRequest()

			// The later compactions meet the summaries and notes that the earlier ones left.
			for range 3 {
				c.grow()
				endedAt[c.compactAndCheck(t)]++
			}
		})
	}

	for _, stage := range Stages() {
		if count := endedAt[stage.Name()]; count < 20 {
			t.Errorf("only %d compactions ended at the %s stage, too few to have tested it", count, stage.Name())
		}
	}
}
