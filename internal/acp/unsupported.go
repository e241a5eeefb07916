package acp

import (
	"context"

	protocol "github.com/coder/acp-go-sdk"
)

// unsupported refuses the optional methods that bamboo does not advertise, which the library's
// interface requires all the same.
type unsupported struct{}

func (unsupported) Authenticate(context.Context, protocol.AuthenticateRequest) (r protocol.AuthenticateResponse, _ error) {
	return r, protocol.NewMethodNotFound("authenticate")
}

func (unsupported) Logout(context.Context, protocol.LogoutRequest) (r protocol.LogoutResponse, _ error) {
	return r, protocol.NewMethodNotFound("logout")
}

func (unsupported) CloseSession(context.Context, protocol.CloseSessionRequest) (r protocol.CloseSessionResponse, _ error) {
	return r, protocol.NewMethodNotFound("session/close")
}

func (unsupported) DeleteSession(context.Context, protocol.DeleteSessionRequest) (r protocol.DeleteSessionResponse, _ error) {
	return r, protocol.NewMethodNotFound("session/delete")
}

func (unsupported) ListSessions(context.Context, protocol.ListSessionsRequest) (r protocol.ListSessionsResponse, _ error) {
	return r, protocol.NewMethodNotFound("session/list")
}

func (unsupported) ResumeSession(context.Context, protocol.ResumeSessionRequest) (r protocol.ResumeSessionResponse, _ error) {
	return r, protocol.NewMethodNotFound("session/resume")
}

func (unsupported) SetSessionConfigOption(context.Context, protocol.SetSessionConfigOptionRequest) (r protocol.SetSessionConfigOptionResponse, _ error) {
	return r, protocol.NewMethodNotFound("session/set_config_option")
}

func (unsupported) SetSessionMode(context.Context, protocol.SetSessionModeRequest) (r protocol.SetSessionModeResponse, _ error) {
	return r, protocol.NewMethodNotFound("session/set_mode")
}
