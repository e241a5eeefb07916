package acp

import (
	"context"

	protocol "github.com/coder/acp-go-sdk"
)

// unsupported refuses the optional methods that bamboo does not advertise, which the library's
// interface requires all the same.
type unsupported struct{}

func (unsupported) Authenticate(context.Context, protocol.AuthenticateRequest) (protocol.AuthenticateResponse, error) {
	return protocol.AuthenticateResponse{}, protocol.NewMethodNotFound("authenticate")
}

func (unsupported) Logout(context.Context, protocol.LogoutRequest) (protocol.LogoutResponse, error) {
	return protocol.LogoutResponse{}, protocol.NewMethodNotFound("logout")
}

func (unsupported) DeleteSession(
	context.Context, protocol.DeleteSessionRequest,
) (protocol.DeleteSessionResponse, error) {
	return protocol.DeleteSessionResponse{}, protocol.NewMethodNotFound("session/delete")
}

func (unsupported) ListSessions(context.Context, protocol.ListSessionsRequest) (protocol.ListSessionsResponse, error) {
	return protocol.ListSessionsResponse{}, protocol.NewMethodNotFound("session/list")
}

func (unsupported) ResumeSession(
	context.Context, protocol.ResumeSessionRequest,
) (protocol.ResumeSessionResponse, error) {
	return protocol.ResumeSessionResponse{}, protocol.NewMethodNotFound("session/resume")
}

func (unsupported) SetSessionConfigOption(
	context.Context, protocol.SetSessionConfigOptionRequest,
) (protocol.SetSessionConfigOptionResponse, error) {
	return protocol.SetSessionConfigOptionResponse{}, protocol.NewMethodNotFound("session/set_config_option")
}

func (unsupported) SetSessionMode(
	context.Context, protocol.SetSessionModeRequest,
) (protocol.SetSessionModeResponse, error) {
	return protocol.SetSessionModeResponse{}, protocol.NewMethodNotFound("session/set_mode")
}
