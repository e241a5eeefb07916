package egress

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
)

// tlsHandshake is the first byte of a TLS greeting.
const tlsHandshake = 0x16

// screenedConn is a client's connection, of which nothing can be read until the server name in its TLS greeting,
// if it opens with one, has been admitted. Writing does not wait, since in some protocols the server speaks first.
type screenedConn struct {
	net.Conn
	source io.Reader
	// admitName is nil once the greeting has passed.
	admitName func(string) error
}

// screenGreeting takes a connection, and what has been read of it already.
func screenGreeting(client net.Conn, early []byte, admitName func(string) error) *screenedConn {
	return &screenedConn{
		Conn:      client,
		source:    io.MultiReader(bytes.NewReader(early), client),
		admitName: admitName,
	}
}

func (c *screenedConn) Read(p []byte) (int, error) {
	if c.admitName != nil {
		if err := c.screen(); err != nil {
			return 0, err
		}
		c.admitName = nil
	}
	return c.source.Read(p)
}

// CloseWrite tells the client that nothing more will come.
func (c *screenedConn) CloseWrite() error { return closeWrite(c.Conn) }

// screen reads the greeting and puts it back.
func (c *screenedConn) screen() error {
	var read bytes.Buffer
	name, err := serverName(io.TeeReader(c.source, &read))
	c.source = io.MultiReader(&read, c.source)
	if err != nil || name == "" {
		return err
	}
	return c.admitName(name)
}

// serverName returns the name that a TLS greeting asks for. It is empty if there is none, or this is not TLS.
func serverName(client io.Reader) (string, error) {
	first := make([]byte, 1)
	if _, err := io.ReadFull(client, first); err != nil || first[0] != tlsHandshake {
		return "", err
	}

	// crypto/tls parses a greeting only as the start of a handshake, so one is begun and broken off.
	var name string
	errGreeted := errors.New("the greeting has been read")
	config := &tls.Config{
		GetConfigForClient: func(greeting *tls.ClientHelloInfo) (*tls.Config, error) {
			name = greeting.ServerName
			return nil, errGreeted
		},
	}
	whole := io.MultiReader(bytes.NewReader(first), client)
	if err := tls.Server(muteConn{source: whole}, config).Handshake(); !errors.Is(err, errGreeted) {
		return "", err
	}
	return name, nil
}

// muteConn is a connection that can only be read. What is written to it is dropped.
type muteConn struct {
	net.Conn
	source io.Reader
}

func (c muteConn) Read(p []byte) (int, error) { return c.source.Read(p) }
func (muteConn) Write(p []byte) (int, error)  { return len(p), nil }
