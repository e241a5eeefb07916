package egress

import (
	"context"
	"io"
	"net"
	"sync"
)

// MaxConnections is how many clients one listener serves at once. Any more are hung up on.
const MaxConnections = 1024

// Relay joins each of the listener's clients to a connection that dial makes, or hangs up on it if that fails.
// When ctx ends it closes the listener and every connection, and returns.
func Relay(ctx context.Context, listener net.Listener, dial func(context.Context) (net.Conn, error)) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	limited := limitConnections(listener)

	var relaying sync.WaitGroup
	defer relaying.Wait()
	for {
		client, err := limited.Accept()
		if err != nil {
			return
		}
		relaying.Go(func() {
			defer client.Close()
			server, err := dial(ctx)
			if err != nil {
				return
			}
			defer server.Close()
			join(ctx, client, server)
		})
	}
}

// join copies each way until both have ended, either has failed, or ctx ends.
func join(ctx context.Context, a, b net.Conn) {
	hangUp := func() {
		_ = a.Close()
		_ = b.Close()
	}
	forget := context.AfterFunc(ctx, hangUp)
	defer forget()

	// One side may finish sending and still wait for the answer.
	pass := func(from, to net.Conn) {
		_, err := io.Copy(to, from)
		if err != nil || closeWrite(to) != nil {
			hangUp()
		}
	}
	var copying sync.WaitGroup
	copying.Go(func() { pass(a, b) })
	pass(b, a)
	copying.Wait()
}

// closeWrite ends the sending half of a connection, or all of one that has no halves.
func closeWrite(conn net.Conn) error {
	if halved, ok := conn.(interface{ CloseWrite() error }); ok {
		return halved.CloseWrite()
	}
	return conn.Close()
}

// limitedListener keeps its clients from using up the process's descriptors.
type limitedListener struct {
	net.Listener
	slots chan struct{}
}

func limitConnections(listener net.Listener) *limitedListener {
	return &limitedListener{Listener: listener, slots: make(chan struct{}, MaxConnections)}
}

func (l *limitedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		select {
		case l.slots <- struct{}{}:
			return &countedConn{Conn: conn, release: sync.OnceFunc(func() { <-l.slots })}, nil
		default:
			_ = conn.Close()
		}
	}
}

// countedConn gives its slot back when it is closed.
type countedConn struct {
	net.Conn
	release func()
}

func (c *countedConn) Close() error {
	c.release()
	return c.Conn.Close()
}

// CloseWrite tells the client that nothing more will come.
func (c *countedConn) CloseWrite() error { return closeWrite(c.Conn) }
