//go:build unix

package main

import (
	"context"
	"encoding/json"
	"os"

	"github.com/bamboo/bamboo/internal/cli"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/loop"
)

func init() {
	programs["bamboo-with-file-broker"] = func() { os.Exit(cli.Main(os.Args[1:], fileBroker{})) }
}

const orderFile = "order.json"

// fileBroker lets `bamboo worker` run without Temporal. It cannot send orders: the embedded
// interface is nil, and is there only to supply the other methods.
type fileBroker struct {
	flow.Broker
}

// Work does the one order in orderFile, and prints its outcome.
func (fileBroker) Work(
	ctx context.Context, _ flow.Queue, worker *flow.Worker, _ int, _ func(*flow.Order, flow.Outcome),
) error {
	data, err := os.ReadFile(orderFile)
	if err != nil {
		return err
	}

	order, err := flow.ReadOrder(data)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(worker.Do(ctx, order, nil, &loop.Budget{}))
}
