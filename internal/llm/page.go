package llm

import (
	"encoding/json"
	"slices"
)

// pageSize is how many messages a page has.
const pageSize = 64

// page caches what a request needs of a stretch of old messages. Without pages each step would visit every message
// of the history, which after thousands of steps costs more than all else that it does.
type page struct {
	messages [pageSize]*Message
	settings pageSettings
	// joined is the messages' wire items, with commas between them.
	joined  json.RawMessage
	callIDs map[string]bool
}

// pageSettings is all that decides the wire form of a page, besides its messages.
type pageSettings struct {
	origin        string
	noNativeForms bool
	// firstForm may depend on the message before the page.
	firstForm Form
}

// opens reports whether the messages start with those of the page, which may be nil.
func (p *page) opens(messages []*Message) bool {
	return p != nil && len(messages) >= pageSize && p.messages == [pageSize]*Message(messages)
}

// pageAt returns the page that starts at a message, and makes it unless that message has one that still holds.
func (r *Request) pageAt(start int, origin string, encode func(*Message, Form) []json.RawMessage) *page {
	messages := r.Messages[start : start+pageSize]
	settings := pageSettings{origin: origin, noNativeForms: r.Quirks.NoNativeForms, firstForm: r.Form(origin, start)}
	if known := messages[0].page; known.opens(messages) && known.settings == settings {
		return known
	}

	made := &page{messages: [pageSize]*Message(messages), settings: settings, callIDs: map[string]bool{}}
	size := 0
	for i, message := range messages {
		for _, item := range r.itemsOf(start+i, origin, encode) {
			size += len(item) + len(",")
		}
		for _, call := range message.Calls {
			made.callIDs[call.ID] = true
		}
	}

	made.joined = make(json.RawMessage, 0, size)
	for _, message := range messages {
		made.take(message)
	}
	messages[0].page = made
	return made
}

// take moves a message's wire items into the page, so that their bytes are held only once.
func (p *page) take(message *Message) {
	message.page = nil // One that started here would keep an older copy alive.
	for i, item := range message.wire.items {
		if len(p.joined) > 0 {
			p.joined = append(p.joined, ',')
		}
		start := len(p.joined)
		p.joined = append(p.joined, item...)
		message.wire.items[i] = slices.Clip(p.joined[start:])
	}
}

// startOfRecent returns the index of the last user message but one, or zero if there is none.
func (r *Request) startOfRecent() int {
	found := 0
	for i, message := range slices.Backward(r.Messages) {
		if message.Role == User {
			found++
		}
		if found == 2 {
			return i
		}
	}
	return 0
}
