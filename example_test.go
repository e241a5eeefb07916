package bamboo_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/bamboo/bamboo"
)

// parrot stands in for a model, so that the examples run anywhere. Given "TOOL {...}" it makes that
// call; given anything else, or a result, it says that back.
type parrot struct{}

func (parrot) Stream(_ context.Context, req *bamboo.Request, _ func(bamboo.Delta)) (*bamboo.Reply, error) {
	last := req.Messages[len(req.Messages)-1]
	name, arguments, isCall := strings.Cut(last.Text(), " {")

	reply := &bamboo.Message{}
	switch {
	case len(last.Results) > 0:
		reply.Parts = []bamboo.Part{{Text: last.Results[0].Text}}
	case isCall:
		reply.Calls = []bamboo.Call{{
			ID:    fmt.Sprint("call", len(req.Messages)),
			Name:  name,
			Input: []byte("{" + arguments),
		}}
	default:
		reply.Parts = []bamboo.Part{{Text: last.Text()}}
	}
	return &bamboo.Reply{Message: reply}, nil
}

// Leave this out to use the model that the user has set up, or name one with bamboo.WithModel.
var model = bamboo.WithClient("parrot", 100_000, parrot{})

func ExampleChat() {
	answer, err := bamboo.Chat(context.Background(), "Hello", model)
	fmt.Println(answer, err)
	// Output: Hello <nil>
}

func ExampleNewTool() {
	type order struct {
		ID int64 `json:"id" jsonschema:"The order's number"`
	}
	lookUp := bamboo.NewTool("order", "Find an order.", func(ctx context.Context, o order) (string, error) {
		return fmt.Sprintf("order %d has shipped; %d messages so far", o.ID, len(bamboo.History(ctx))), nil
	})

	ctx := context.Background()
	agent, err := bamboo.New(ctx, model, bamboo.WithBuiltInTools("file_read"), bamboo.WithTools(lookUp))
	if err != nil {
		log.Fatal(err)
	}
	defer agent.Close()

	result, err := agent.Run(ctx, `order {"id": 9007199254740993}`)
	fmt.Println(result.Text, err)
	// Output: order 9007199254740993 has shipped; 2 messages so far <nil>
}

func ExampleAgent_Step() {
	ctx := context.Background()
	agent, err := bamboo.New(ctx, model)
	if err != nil {
		log.Fatal(err)
	}
	defer agent.Close()

	result, err := agent.Step(ctx, `shell {"command": "echo hi"}`)
	for result == nil {
		fmt.Println(len(agent.History()), "messages")
		result, err = agent.Step(ctx, "")
	}
	fmt.Println(strings.TrimSpace(result.Text), err)
	// Output:
	// 3 messages
	// hi <nil>
}

func ExampleAgent_Serve() {
	ctx := context.Background()
	prompts := make(chan string)
	events := make(chan bamboo.Event, 100)
	agent, err := bamboo.New(ctx, model, bamboo.WithInput(prompts), bamboo.WithEvents(events))
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		defer close(events)
		defer agent.Close()
		if err := agent.Serve(ctx); err != nil {
			log.Print(err)
		}
	}()

	prompts <- "one"
	for event := range events {
		result, turnEnded := event.Body.(*bamboo.Result)
		if !turnEnded {
			continue
		}
		fmt.Println(result.Status, result.Text)
		if result.Text == "one" {
			prompts <- "two"
		} else {
			close(prompts)
		}
	}
	// Output:
	// ok one
	// ok two
}

func ExampleAgentTool() {
	helper := bamboo.AgentTool("helper", "Looks things up.", bamboo.WithProfile("reviewer"))
	guard := bamboo.WithHook("preToolUse", func(_ context.Context, in *bamboo.HookInput) (bamboo.HookOutput, error) {
		if in.ToolName == "shell" {
			return bamboo.HookOutput{Decision: bamboo.Block, Reason: "not for " + in.Agent}, nil
		}
		return bamboo.HookOutput{}, nil
	})

	// The caller's hook also sees the calls that the helper makes.
	const prompt = `helper {"prompt": "shell {\"command\": \"ls\"}"}`
	answer, err := bamboo.Chat(context.Background(), prompt,
		model, bamboo.WithProfile("coder"), bamboo.WithTools(helper), guard)
	fmt.Println(answer, err)
	// Output: blocked by the preToolUse hook `func`: not for helper <nil>
}

func ExampleWithStrategy() {
	checkOnce := bamboo.WithStrategy(func(ctx context.Context, turn bamboo.Turn) error {
		if err := turn.Run(ctx); err != nil {
			return err
		}
		if err := turn.Tell("Check this: " + turn.Answer()); err != nil {
			return err
		}
		return turn.Run(ctx)
	})

	answer, err := bamboo.Chat(context.Background(), "2+2=4", model, checkOnce)
	fmt.Println(answer, err)
	// Output: Check this: 2+2=4 <nil>
}

func ExampleRunFlow() {
	const jobs = 4
	inputs := map[string]string{"name": "world"}
	report, err := bamboo.RunFlow(context.Background(), "testdata/consumer/flow.yaml", inputs, jobs, model)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Steps["shout"].Text)
	// Output: HELLO, WORLD
}
