package flow

import (
	"context"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/toolbox"
	"github.com/bamboo/bamboo/internal/trace"
)

// Queue names where orders are exchanged, and holds the credentials for it.
type Queue struct {
	Address   string
	Namespace string
	Name      string

	// APIKey is a secret, and is empty if the server needs none.
	APIKey string
	// ClientCertPath and ClientKeyPath name the PEM files for mutual TLS, which is used if the first is set.
	ClientCertPath string
	ClientKeyPath  string
}

// Broker carries orders to workers. Only the program bamboo-temporal links one.
type Broker interface {
	// Dial returns an engine that sends a run's tasks to the queue, and charges them to its budget.
	Dial(ctx context.Context, queue Queue, c *config.Config, budget *loop.Budget, warn func(string)) (Engine, error)
	// Work does orders, so many at once, until ctx ends. It reports each as it ends.
	Work(ctx context.Context, queue Queue, worker *Worker, jobs int, report func(*Order, Outcome)) error
}

// Worker does orders from elsewhere, within the rights of its own profile.
type Worker struct {
	config  *config.Config
	options agent.Options
	// own judges the commands that orders bring.
	own      *toolbox.Toolbox
	closeOwn func()
}

// NewWorker checks the profile. The options are those of every task's agent. Close the worker when done.
func NewWorker(c *config.Config, options agent.Options) (*Worker, error) {
	options.Shared = agent.NewShared(c.Workspace)
	own, closeOwn, err := agent.OpenToolbox(c, options)
	if err != nil {
		return nil, err
	}
	return &Worker{config: c, options: options, own: own, closeOwn: closeOwn}, nil
}

// Close ends the worker's servers.
func (w *Worker) Close() {
	w.closeOwn()
	w.options.Shared.Close()
}

// Do does an order, whose agent's messages go by the board. What it spends is charged to the meter as it goes.
func (w *Worker) Do(ctx context.Context, order *Order, board Board, meter *loop.Budget) Outcome {
	if err := w.admit(order); err != nil {
		return Failed(err)
	}
	var overrides []profile.Override
	for _, setting := range order.Settings {
		overrides = append(overrides, profile.Override{
			Source: "the task's " + setting.Key,
			Key:    setting.Key,
			Values: setting.Values,
			List:   setting.List,
		})
	}
	ordered, err := w.config.With(overrides...)
	if err != nil {
		return Failed(err)
	}

	options := w.options
	options.Budget = meter
	engine := &Local{config: ordered, options: options, board: board, ceiling: w.config}
	return engine.Do(trace.Enable(ctx, w.config.IsTraced()), &order.Task)
}

// admit checks the parts of an order that its agent's rights do not bound: its format, its folder, its
// variables, its keys and its commands.
func (w *Worker) admit(order *Order) error {
	if order.Version > OrderVersion || order.Agent != "" {
		return refusal("it is from a newer bamboo; upgrade the worker")
	}
	if order.Version > 1 && !order.Intact {
		return refusal("an older worker on this queue has dropped a part of it; upgrade every worker")
	}
	if err := checkVariables(order.Variables); err != nil {
		return refusal("env: %v", err)
	}
	workspace := w.config.Workspace
	if !paths.Within(workspace, paths.Real(workspace, order.Cwd)) {
		return refusal("%s is outside its workspace", order.Cwd)
	}
	for _, entry := range order.Env {
		if !shellword.IsBinding(entry) {
			return refusal("it sets an environment variable, which a task may not do")
		}
	}

	lines := []string{order.Command, order.Verify}
	if order.Command == "" && len(order.Variables) > 0 {
		lines = append(lines, "true") // An agent's calls are judged without its variables, so those are judged here.
	}
	for _, setting := range order.Settings {
		wellFormed := setting.List || len(setting.Values) == 1
		if !wellFormed || !slices.Contains(portableKeys, setting.Key) {
			return refusal("it sets %s, which only the worker's own profile may set", setting.Key)
		}
		if setting.Key == "verify" {
			lines = append(lines, setting.Values...)
		}
	}
	for _, line := range lines {
		if err := w.judge(line, order); err != nil {
			return err
		}
	}
	return nil
}

// judge refuses a command of an order's that the policy does not allow.
func (w *Worker) judge(line string, order *Order) error {
	if objection := w.objection(line, &order.Task); objection != "" {
		return refusal("its policy does not allow the command %s", objection)
	}
	return nil
}

// objection holds a task's command to the policy, as if a model had sent it, since the worker's owner did not write
// it. The task's variables count as set by the line. It returns the rule and any remedy, or "" if the line may run.
func (w *Worker) objection(line string, task *Task) string {
	if line == "" {
		return ""
	}
	command := task.assignments() + shellword.Resolve(line, task.Env)
	arguments := map[string]string{"command": command, "cwd": task.Cwd}
	judgement, _ := w.own.Gate.Judge(llm.Call{Name: "shell", Input: llm.JSON(arguments)}) // A fault is a denial too.
	switch {
	case judgement.Verdict == policy.Allow:
		return ""
	case judgement.Flag == "":
		return fmt.Sprintf("(%s)", judgement.Rule)
	}
	return fmt.Sprintf("(%s); start the worker as `bamboo worker %s`", judgement.Rule, judgement.Flag)
}

func refusal(format string, args ...any) error {
	return &event.Stop{Reason: event.ReasonDenied, Message: "the worker refuses it: " + fmt.Sprintf(format, args...)}
}
