package registry

import (
	"bufio"
	"bytes"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
)

// maxFirstRequest is the most that a client may send before it has shown the password.
const maxFirstRequest = 64 << 10

// requirePassword lets through only the clients whose first request has a proxy's credentials. Every program
// on the machine can reach a probe's proxy, and whatever host it asked for would be taken for a registry.
func requirePassword(listener net.Listener, credentials *url.Userinfo) net.Listener {
	header := "Basic " + base64.StdEncoding.EncodeToString([]byte(credentials.String()))
	return passwordListener{Listener: listener, header: header}
}

type passwordListener struct {
	net.Listener
	header string
}

func (l passwordListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &passwordConn{Conn: conn, header: l.header}, nil
}

// passwordConn makes its check at the first read, so that a silent client holds up no other.
type passwordConn struct {
	net.Conn
	header string
	// admitted is nil until the check has passed. It then gives all that the client sends, from the start.
	admitted io.Reader
}

func (c *passwordConn) Read(buffer []byte) (int, error) {
	if c.admitted == nil {
		if err := c.check(); err != nil {
			return 0, errors.Join(err, c.Close())
		}
	}
	return c.admitted.Read(buffer)
}

func (c *passwordConn) check() error {
	var received bytes.Buffer
	request, err := http.ReadRequest(bufio.NewReader(io.TeeReader(io.LimitReader(c.Conn, maxFirstRequest), &received)))
	if err != nil {
		return err
	}
	if subtle.ConstantTimeCompare([]byte(request.Header.Get("Proxy-Authorization")), []byte(c.header)) == 1 {
		c.admitted = io.MultiReader(&received, c.Conn)
		return nil
	}

	// Java sends a password only after it has been asked for one.
	const challenge = "HTTP/1.1 407 Proxy Authentication Required\r\n" +
		"Proxy-Authenticate: Basic realm=\"bamboo\"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
	_, _ = io.WriteString(c.Conn, challenge)
	return errors.New("the client has no password")
}
