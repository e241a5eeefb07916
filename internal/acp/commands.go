package acp

import (
	"io"

	protocol "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
)

// commandsUpdate lists the session's slash commands, and reports whether there are any. Editors refuse to send one that
// they have not been told of.
func (s *session) commandsUpdate() (protocol.SessionUpdate, bool) {
	var available []protocol.AvailableCommand
	for _, command := range s.commands {
		hint := &protocol.UnstructuredCommandInput{Hint: command.Hint}
		available = append(available, protocol.AvailableCommand{
			Name:        command.Name,
			Description: command.Description,
			Input:       &protocol.AvailableCommandInput{Unstructured: hint}, // Any command may be given arguments.
		})
	}
	update := &protocol.SessionAvailableCommandsUpdate{AvailableCommands: available}
	return protocol.SessionUpdate{AvailableCommandsUpdate: update}, len(available) > 0
}

// announcingWriter follows the response that opens a session with that session's commands. An editor would drop them
// if they came first, and the library, which writes each message whole, has no way to act after a response.
type announcingWriter struct {
	out    io.Writer
	server *server
}

type notification struct {
	Version string                       `json:"jsonrpc"`
	Method  string                       `json:"method"`
	Params  protocol.SessionNotification `json:"params"`
}

func (w announcingWriter) Write(message []byte) (int, error) {
	n, err := w.out.Write(message)
	id := gjson.GetBytes(message, "result.sessionId").Str
	if err != nil || id == "" {
		return n, err
	}

	opened, findErr := w.server.findSession(protocol.SessionId(id))
	if findErr != nil {
		return n, nil //nolint:nilerr // It has been closed already, and the write has worked.
	}
	if commands, hasAny := opened.commandsUpdate(); hasAny {
		announcement := llm.JSON(notification{
			Version: "2.0",
			Method:  protocol.ClientMethodSessionUpdate,
			Params:  protocol.SessionNotification{SessionId: opened.id, Update: commands},
		})
		_, err = w.out.Write(append(announcement, '\n'))
	}
	return n, err
}
