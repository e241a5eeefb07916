// Package temporal carries tasks to workers through a Temporal server.
//
// Each task is a workflow of one activity, named after its run and its content. So no history grows with
// the size of a run, and a run that is taken up again finds the tasks that workers have finished, or are
// still doing, and pays for none twice. What runs when is decided by package flow, as for a local run.
package temporal

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/workflow"

	"github.com/bamboo/bamboo/internal/flow"
)

// The names are part of the interface between releases.
const (
	taskWorkflow  = "bamboo.task"
	taskActivity  = "bamboo.do"
	boardWorkflow = "bamboo.board"
	// notOK is the type of the failure that carries an outcome. Since it is one, the task can be started again.
	notOK = "bamboo.not_ok"
)

const (
	// maxPayload is under Temporal's default limit of 2 MB.
	maxPayload = 1_800_000
	// pollInterval is how often a task is looked at, and so the least time between two of its heartbeats.
	pollInterval = time.Second
	// workerSilence is how long a worker may miss its heartbeats before it is taken for dead.
	workerSilence = 20 * time.Second
	maxAttempts   = 5
	dialTime      = 10 * time.Second
)

// Broker implements [flow.Broker].
type Broker struct{}

// dial connects to the queue's server.
func dial(ctx context.Context, queue flow.Queue) (client.Client, error) {
	options, err := clientOptions(queue)
	if err != nil {
		return nil, err
	}

	limited, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()
	connection, err := client.DialContext(limited, options)
	if err != nil {
		if cause := context.Cause(ctx); cause != nil {
			return nil, cause
		}
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w; start it, or pass --temporal-address",
			queue.Address, err)
	}
	return connection, nil
}

// clientOptions turns TLS on if the queue has either kind of credential.
func clientOptions(queue flow.Queue) (client.Options, error) {
	options := client.Options{
		HostPort:  queue.Address,
		Namespace: queue.Namespace,
		Logger:    log.NewStructuredLogger(slog.New(slog.DiscardHandler)),

		ContextPropagators: []workflow.ContextPropagator{tracePropagator{}},
	}

	if queue.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(queue.APIKey)
		options.ConnectionOptions.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	if queue.ClientCertPath != "" {
		certificate, err := tls.LoadX509KeyPair(queue.ClientCertPath, queue.ClientKeyPath)
		if err != nil {
			return client.Options{}, fmt.Errorf("cannot read Temporal's client certificate: %w", err)
		}
		options.ConnectionOptions.TLS = &tls.Config{
			Certificates: []tls.Certificate{certificate},
			MinVersion:   tls.VersionTLS12,
		}
	}
	return options, nil
}
