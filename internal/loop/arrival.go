package loop

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/llm/textcall"
)

// received is a reply whose text has been read. Calls that were written there are now calls like any other.
type received struct {
	*llm.Reply
	// badCall says what was wrong, if the text tried to call a tool and cannot be run.
	badCall error
}

// arrival is one reply on its way in. It shows the text as it comes, less the markup that a server has let through.
type arrival struct {
	request     *llm.Request
	answerSoFar string
	emit        func(event.Body)
	verbatim    bool
	recognises  func(llm.Call) bool

	stream  textcall.Stream
	shown   strings.Builder
	thought strings.Builder

	// nextProgress is when the growth of the arguments may next be reported. It is zero if nobody watches.
	nextProgress  time.Time
	argumentBytes int
}

// progressInterval also keeps a reply that comes at once from reporting any.
const progressInterval = 250 * time.Millisecond

func (r *Requester) newArrival(request *llm.Request, q question) *arrival {
	a := &arrival{request: request, emit: r.Emit, answerSoFar: q.answerSoFar, verbatim: r.Verbatim}
	a.recognises = r.Recognises
	if r.Live {
		a.nextProgress = time.Now().Add(progressInterval)
	}
	if q.purpose == forSummary {
		a.emit = func(event.Body) {}
	} else {
		a.stream.WatchForCalls = len(request.Tools) > 0
	}
	return a
}

func (a *arrival) add(delta llm.Delta) {
	switch {
	case delta.ArgumentBytes > 0:
		a.addArguments(delta)
	case delta.Thinking:
		a.thought.WriteString(delta.Text)
		a.emit(event.ThinkingDelta{Text: delta.Text})
	case a.verbatim:
		a.show(delta.Text)
	default:
		a.show(a.stream.Add(delta.Text))
	}
}

func (a *arrival) addArguments(delta llm.Delta) {
	a.argumentBytes += delta.ArgumentBytes
	if !a.nextProgress.IsZero() && time.Now().After(a.nextProgress) {
		a.nextProgress = time.Now().Add(progressInterval)
		a.emit(event.CallProgress{Name: delta.Tool, Bytes: a.argumentBytes})
	}
}

func (a *arrival) show(text string) {
	if text != "" {
		a.shown.WriteString(text)
		a.emit(event.TextDelta{Text: text})
	}
}

// finish reads the text of the whole reply, and shows what was held back unless that is a call.
func (a *arrival) finish(whole *llm.Reply) *received {
	reply := &received{Reply: whole}
	if a.verbatim {
		return reply
	}
	message := reply.Message
	written := message.Text()
	if said := textcall.DropStrayThought(written); said != written {
		setText(message, said)
	}

	var reading textcall.Reading
	if a.stream.WatchForCalls && len(message.Calls) == 0 && reply.Stop != llm.StopPause {
		reading = a.read(message)
	}
	if reading.IsAnswer() {
		a.show(a.stream.Held())
		return reply
	}

	if rest, ok := strings.CutPrefix(reading.Prose, strings.TrimSpace(a.shown.String())); ok {
		a.show(rest)
	}
	a.takeCalls(reply, reading)
	return reply
}

// read looks for calls in a reply's text or, if it has none, at the end of its thought.
func (a *arrival) read(message *llm.Message) textcall.Reading {
	text := message.Text()
	if text == "" {
		text = textcall.CallsInThought(a.thought.String())
	}
	setting := textcall.Setting{
		Tools:     a.request.Tools,
		Request:   latestRequest(a.request.Messages),
		Format:    a.request.Format,
		Continues: a.answerSoFar,
		Outputs:   textsToQuote(a.request.Messages),
	}
	if a.recognises != nil {
		setting.KnowsOtherName = func(call textcall.Call) bool {
			return a.recognises(llm.NewCall("", call.Name, string(call.Arguments)))
		}
	}
	reading := textcall.Read(text, setting)
	if reading.Problem != nil && message.Text() == "" {
		setText(message, text) // The model is to see what it got wrong.
	}
	return reading
}

var (
	errCutOff  = errors.New("it was cut off")
	errNoTools = errors.New("no more tools may be called")
)

// takeCalls makes native calls of those in the text, if the reply is whole and may call tools.
func (a *arrival) takeCalls(reply *received, reading textcall.Reading) {
	switch {
	case reply.Stop != llm.StopEnd:
		setText(reply.Message, reading.Prose)
		reply.badCall = errCutOff
	case a.request.NoTools:
		setText(reply.Message, reading.Prose)
		reply.badCall = errNoTools
	case reading.Problem != nil:
		reply.badCall = reading.Problem
	default:
		setText(reply.Message, reading.Prose)
		for _, call := range reading.Calls {
			a.request.AddCall(reply.Message, "", call.Name, string(call.Arguments))
		}
	}
}

// textsToQuote returns what the model has been given to read: requests with their attachments, and results.
func textsToQuote(messages []*llm.Message) []string {
	var outputs []string
	for _, message := range messages {
		if message.Kind == llm.KindRequest {
			outputs = append(outputs, message.Text())
		}
		for _, result := range message.Results {
			outputs = append(outputs, result.Text)
		}
	}
	return outputs
}

// latestRequest returns the user's last words.
func latestRequest(messages []*llm.Message) string {
	for _, message := range slices.Backward(messages) {
		if message.Kind == llm.KindRequest {
			return message.Text()
		}
	}
	return ""
}
