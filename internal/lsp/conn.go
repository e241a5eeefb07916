package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxMessageSize = 10_000_000
	// maxTraffic is how much a server may send for one change. A message counts as messageCost bytes at least.
	maxTraffic  = 100_000_000
	messageCost = 2000
	// maxUnsent is how many messages may wait for the server to read them.
	maxUnsent = 1000
)

var (
	errNonsense = errors.New("it does not speak the Language Server Protocol on its standard output")
	errFlood    = errors.New("it sends too much")
	errDeaf     = errors.New("it has stopped reading")
	errHungUp   = errors.New("it has closed its output")
)

// conn is JSON-RPC with one server. Nothing but a call waits for the server.
type conn struct {
	// ctx ends with the connection, and its cause says why.
	ctx context.Context
	end context.CancelCauseFunc
	// handle takes the server's requests and notifications, and returns the result of a request.
	handle func(method string, params json.RawMessage) (any, error)

	unsent  chan []byte
	traffic atomic.Int64

	mu     sync.Mutex
	lastID int
	calls  map[string]chan message
}

func (c *conn) send(fields object) {
	fields["jsonrpc"] = "2.0"
	body := llm.JSON(fields)
	select {
	case c.unsent <- fmt.Appendf(nil, "Content-Length: %d\r\n\r\n%s", len(body), body):
	default:
		c.end(errDeaf)
	}
}

func request(method string, params object) object {
	if params == nil {
		return object{"method": method}
	}
	return object{"method": method, "params": params}
}

func (c *conn) notify(method string, params object) { c.send(request(method, params)) }

// call returns a [*responseError] if the server refuses. The result may be nil.
func (c *conn) call(method string, params object, result any, limit time.Duration) error {
	answer := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.calls[strconv.Itoa(id)] = answer
	c.mu.Unlock()

	fields := request(method, params)
	fields["id"] = id
	c.send(fields)

	select {
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	case <-time.After(limit):
		return fmt.Errorf("it has not answered in %s", limit)
	case response := <-answer:
		if response.Error != nil {
			return response.Error
		}
		if result != nil && json.Unmarshal(response.Result, result) != nil {
			return errNonsense
		}
		return nil
	}
}

// write sends messages until the connection ends.
func (c *conn) write(input io.Writer) {
	for {
		select {
		case <-c.ctx.Done():
			return
		case data := <-c.unsent:
			_, _ = input.Write(data) // A server that has gone is noticed by its output, which says more.
		}
	}
}

// read takes messages until the connection ends.
func (c *conn) read(output io.Reader) {
	reader := bufio.NewReader(output)
	for c.ctx.Err() == nil {
		if err := c.receive(reader); err != nil {
			c.end(err)
		}
	}
}

func (c *conn) receive(reader *bufio.Reader) error {
	body, err := readFrame(reader)
	if err != nil {
		return err
	}
	if c.traffic.Add(int64(max(len(body), messageCost))) > maxTraffic {
		return errFlood
	}
	var received message
	if text.TooDeep(body) || json.Unmarshal(body, &received) != nil {
		return errNonsense
	}
	if received.Method == "" {
		c.deliver(received)
		return nil
	}

	result, err := c.handle(received.Method, received.Params)
	refusal, refused := errors.AsType[*responseError](err)
	switch {
	case err != nil && !refused:
		return err
	case received.ID == nil:
	case refused:
		c.send(object{"id": received.ID, "error": refusal})
	default:
		c.send(object{"id": received.ID, "result": result})
	}
	return nil
}

func (c *conn) deliver(response message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := string(response.ID)
	if answer := c.calls[id]; answer != nil {
		answer <- response
		delete(c.calls, id)
	}
}

// readFrame returns the body of the next message.
func readFrame(reader *bufio.Reader) ([]byte, error) {
	size, err := readHeaders(reader)
	if err != nil {
		return nil, err
	}
	if size > maxMessageSize {
		return nil, fmt.Errorf("it sent a message of over %s", text.Size(maxMessageSize))
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(reader, body); err != nil {
		return nil, errHungUp
	}
	return body, nil
}

// readHeaders returns the size of the body that follows them.
func readHeaders(reader *bufio.Reader) (int, error) {
	const maxHeaders = 10
	size := 0
	for range maxHeaders {
		line, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return 0, errNonsense
		}
		if err != nil {
			return 0, errHungUp
		}

		header := strings.TrimSpace(string(line))
		if header == "" && size > 0 {
			return size, nil
		}
		name, value, isHeader := strings.Cut(header, ":")
		if !isHeader && header != "" {
			return 0, errNonsense
		}
		if strings.EqualFold(name, "Content-Length") {
			size, _ = strconv.Atoi(strings.TrimSpace(value)) // Without a size, the headers never end.
		}
	}
	return 0, errNonsense
}
