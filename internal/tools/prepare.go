package tools

import (
	"fmt"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// Forward returns the call that a call stands for, which is usually itself.
func (s Set) Forward(call llm.Call) llm.Call {
	tool, err := s.Find(call.Name)
	if err != nil || tool.Forward == nil {
		return call
	}
	forwarded, _ := tool.Forward(call)
	return forwarded
}

// Prepare checks a call and works out what it would do, without doing any of it.
func (s Set) Prepare(call llm.Call) (*Action, error) {
	tool, err := s.Find(call.Name)
	if err != nil {
		return nil, err
	}
	if tool.TakesAnyArguments {
		call.Malformed = ""
	}
	if text.TooDeep([]byte(call.Malformed)) {
		return nil, fmt.Errorf("bad arguments for %s: they are nested more than %d levels deep; send flatter ones",
			call.Name, text.MaxNesting)
	}
	if call.Malformed != "" {
		return nil, fmt.Errorf("bad arguments for %s: they are not a valid JSON object: %s",
			call.Name, text.Clip(call.Malformed, 200))
	}
	action, err := tool.Prepare(call.Input)
	if err != nil {
		return nil, err
	}
	action.Alias = tool.Alias
	return action, nil
}
