package pipe

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/text"
)

// These are the types of line that a client may send.
const (
	typeUser               = "user"
	typeInterrupt          = "interrupt"
	typePermissionResponse = "permission_response"
)

const byteOrderMark = "\ufeff"

// input is one line from the client.
type input struct {
	Type   string `json:"type"`
	Text   string `json:"text"`
	ID     string `json:"id"`
	Allow  *bool  `json:"allow"`
	Always bool   `json:"always"`
	Reason string `json:"reason"`
}

// readInput handles each line until the input ends. A bad line is skipped with a warning.
func (p *Pipe) readInput(in io.Reader) {
	defer close(p.inputEnded)
	reader := bufio.NewReader(in)
	for number := 1; ; number++ {
		line, readErr := readLine(reader)
		if err := p.handleLine(line); err != nil {
			p.emit(event.Warning{Message: fmt.Sprintf("input line %d was skipped: %v", number, err)})
		}
		if readErr != nil {
			return
		}
	}
}

// readLine reads a whole line, but keeps little more of it than the limit. The last line comes with an error.
func readLine(reader *bufio.Reader) ([]byte, error) {
	var line []byte
	for {
		piece, err := reader.ReadSlice('\n')
		if len(line) <= compose.MaxInput {
			line = append(line, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (p *Pipe) handleLine(line []byte) error {
	line = bytes.TrimPrefix(line, []byte(byteOrderMark))
	line = bytes.TrimSpace(line)
	if len(line) == 0 {
		return nil
	}
	if len(line) > compose.MaxInput {
		return fmt.Errorf("it is over the limit of %s", text.Size(compose.MaxInput))
	}
	var in input
	if err := json.Unmarshal(line, &in); err != nil {
		return fmt.Errorf(`it is not a JSON object like {"type":"user","text":"..."}: %w`, err)
	}

	switch in.Type {
	case typeUser:
		return p.queueRequest(in.Text)
	case typeInterrupt:
		p.interrupt()
		return nil
	case typePermissionResponse:
		return p.answerQuestion(in)
	}
	suggestion := text.Suggest(in.Type, []string{typeUser, typeInterrupt, typePermissionResponse})
	return fmt.Errorf("unknown type %q; %s", text.Clip(in.Type, 40), suggestion)
}

func (p *Pipe) queueRequest(prompt string) error {
	if strings.TrimSpace(prompt) == "" {
		return errors.New("a user line needs text")
	}
	p.inbox.Put(compose.Message(prompt))
	select {
	case p.arrived <- struct{}{}:
	default: // Serve has yet to notice an earlier one, and will then find both.
	}
	return nil
}

// interrupt stops the turn under way or, between turns, that of a request which is waiting.
func (p *Pipe) interrupt() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cancelTurn != nil {
		p.cancelTurn(event.ErrInterrupted)
		return
	}
	p.interruptPending = p.inbox.Waiting()
}

func (p *Pipe) answerQuestion(response input) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	namesOpenQuestion := p.questionID != "" && response.ID == p.questionID
	if !namesOpenQuestion || response.Allow == nil {
		return errors.New("a permission_response needs allow, and the id of the open permission_request")
	}
	p.questionID = ""
	p.answer <- gate.Approval{Allow: *response.Allow, Always: response.Always, Reason: response.Reason}
	return nil
}
