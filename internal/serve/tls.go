package serve

import (
	"crypto/tls"
	"fmt"
	"net"
	"sync"
	"time"
)

// certificateAge is how long a certificate is used before its files are read again, for one that has been renewed.
const certificateAge = 10 * time.Second

// Certificate is a server's own, as its files have it.
type Certificate struct {
	certFile string
	keyFile  string

	mu     sync.Mutex
	loaded *tls.Certificate
	readAt time.Time
}

// LoadCertificate reads a certificate and its key from PEM files.
func LoadCertificate(certFile, keyFile string) (*Certificate, error) {
	loaded, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s and %s for TLS: %w; give a certificate and its key, as PEM",
			certFile, keyFile, err)
	}
	return &Certificate{certFile: certFile, keyFile: keyFile, loaded: &loaded, readAt: time.Now()}, nil
}

func (c *Certificate) wrap(listener net.Listener) net.Listener {
	return tls.NewListener(listener, &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: c.current})
}

// current keeps the last good pair while the files do not match, as when only one of them has been replaced yet.
func (c *Certificate) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) < certificateAge {
		return c.loaded, nil
	}
	c.readAt = time.Now()
	if renewed, err := tls.LoadX509KeyPair(c.certFile, c.keyFile); err == nil {
		c.loaded = &renewed
	}
	return c.loaded, nil
}
