// This program is written against the first release of the package, and must build and run unchanged
// against every later one. It uses what the examples do not.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/bamboo/bamboo"
)

func main() {
	ctx, events := context.Background(), make(chan bamboo.Event, 1000)
	options := []bamboo.Option{
		bamboo.WithProfile("coder"), bamboo.WithWorkspace(os.Args[1]), bamboo.WithModel("anthropic/claude-sonnet-5-6"), bamboo.WithSession(""),
		bamboo.WithBuiltInTools("shell"), bamboo.Set("context_window", "8000"), bamboo.Set("permissions.deny", "shell(curl *)"), bamboo.WithEvents(events),
		bamboo.WithMCPServer("remote", bamboo.MCPServer{URL: os.Args[2], Headers: map[string]string{"X-Team": "ops"}}),
		bamboo.WithApprover(func(_ context.Context, r bamboo.PermissionRequest) bool { return r.Name == "mcp__remote__ping" }),
		bamboo.WithGuardrail(func(_, _, text string) (string, error) { return strings.ReplaceAll(text, "pong", "p*ng"), nil }),
		bamboo.WithCompaction("first", func(_ context.Context, messages []*bamboo.Message, _ int) ([]*bamboo.Message, error) {
			fmt.Println("compacting", len(messages))
			return messages[:1], nil
		}),
	}
	agent, err := bamboo.New(ctx, options...)
	if err != nil {
		log.Fatal(err)
	}
	result, err := agent.Run(ctx, "go")
	fmt.Println(result.Status, result.Text, len(result.Denied), result.Session != "", err)

	stopped, cancel := context.WithCancel(ctx)
	cancel()
	_, err = agent.Run(stopped, "more")
	if failure, ok := errors.AsType[*bamboo.Error](err); ok {
		fmt.Println(failure.Status, failure.ExitCode)
	}
	agent.Close()
	close(events)
	for e := range events {
		if end, ok := e.Body.(bamboo.ToolEnd); ok && !end.IsError {
			fmt.Println(end.Name, end.Output)
		}
	}
}
