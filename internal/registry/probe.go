package registry

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/toolchain"
)

// probe is a tool's one fetch, in an empty folder and through a proxy that notes each host.
type probe struct {
	*settings
	// folder is for the package and for fresh caches. The user's would spare the tool the fetch, and hold
	// whatever commands have put there.
	folder string
	// proxy has the password that only this probe knows.
	proxy *url.URL
	// variables are what its commands get.
	variables []string
	note      func(address string) error
}

// runProbe has a tool fetch its package, and tells note of each host. The caller holds the tool's lock.
func runProbe(ctx context.Context, t tool, s *settings, note func(address string) error) error {
	folder := realPath(filepath.Join(storeFolder(), t.name+".probe"))
	if err := os.RemoveAll(folder); err != nil { // A bamboo that was killed may have left one.
		return err
	}
	if err := os.MkdirAll(filepath.Join(folder, "tmp"), 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	credentials := url.UserPassword("bamboo", rand.Text())
	proxy := egress.Proxy{
		Network: egress.SystemNetwork(),
		Admit: func(_ context.Context, request egress.Request) (egress.Admission, error) {
			return egress.Admission{}, note(request.Address)
		},
	}
	ctx, stop := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() { proxy.Serve(ctx, requirePassword(listener, credentials)) })
	defer serving.Wait()
	defer stop()

	p := &probe{
		settings: s,
		folder:   folder,
		proxy:    &url.URL{Scheme: "http", User: credentials, Host: listener.Addr().String()},
		note:     note,
	}
	p.setCommonVariables(listener.Addr().(*net.TCPAddr))
	return t.fetch(ctx, p)
}

func (p *probe) setCommonVariables(proxy *net.TCPAddr) {
	// The loopback goes through the proxy too, to show where a mirror there sends its clients.
	p.variables = slices.DeleteFunc(slices.Clone(p.env), func(entry string) bool {
		name := strings.ToLower(firstWord(entry, "="))
		return strings.HasSuffix(name, "no_proxy") || strings.HasSuffix(name, "noproxy")
	})
	for _, entry := range toolchain.WithProxy(nil, proxy.AddrPort()) {
		name, value, _ := strings.Cut(entry, "=")
		if strings.HasSuffix(strings.ToLower(name), "_proxy") && value == "http://"+p.proxy.Host {
			p.set(name + "=" + p.proxy.String())
		}
	}
	p.set(
		"TMPDIR="+p.in("tmp"),
		"XDG_CACHE_HOME="+p.in("cache"),
		"XDG_STATE_HOME="+p.in("state"),
		// A tool's name may lead to a version manager, which is not to install or report anything.
		"RUSTUP_AUTO_INSTALL=0",
		"MISE_AUTO_INSTALL=0",
		"DO_NOT_TRACK=1",
	)
}

// set changes variables for the commands that follow.
func (p *probe) set(assignments ...string) {
	p.variables = proc.SetVariables(p.variables, assignments...)
}

// in returns the path of something in the probe's folder.
func (p *probe) in(name string) string {
	return filepath.Join(p.folder, name)
}

// write makes files in the probe's folder, from their contents by name.
func (p *probe) write(files map[string]string) error {
	for name, content := range files {
		if err := paths.WriteFile(p.in(name), []byte(content)); err != nil {
			return err
		}
	}
	return nil
}

// isExposed reports whether commands can write a folder above the probe's, as when the home folder is in the
// temp folder. Tools look for settings in every folder above the one that they start in.
func (p *probe) isExposed() bool {
	return slices.ContainsFunc(paths.Descend("", p.folder), p.untrusted.holds)
}

// run runs a command to its end, and returns its output. Paths in it must be absolute.
func (p *probe) run(ctx context.Context, argv ...string) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	dir := p.folder
	if p.isExposed() {
		dir = string(filepath.Separator) // The one folder with nothing above it.
	}

	command := proc.Command{Argv: argv, Dir: dir, Env: proc.SetVariables(p.variables, "PWD="+dir)}
	result, err := proc.Capture(ctx, command, nil, probeLimit)
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("%s exited with code %d", filepath.Base(argv[0]), result.Code)
	}
	return result.Stdout, err
}

// noteURLs notes places that a tool has named rather than contacted.
func (p *probe) noteURLs(urls ...string) {
	for _, location := range urls {
		if address, ok := addressOf(location); ok {
			_ = p.note(address) // Those past the limit are left out.
		}
	}
}

// tryEach fetches from each of a tool's registries. It is enough that one has the package, since a private one
// beside it usually does not.
func tryEach(ctx context.Context, registries []string, fetch func(registry string) error) error {
	var lastErr error
	succeeded := len(registries) == 0
	for _, registry := range registries {
		if err := fetch(registry); err != nil {
			lastErr = err
		} else {
			succeeded = true
		}
	}
	if !succeeded {
		return cmp.Or(context.Cause(ctx), lastErr)
	}
	return context.Cause(ctx)
}

// link puts one of the user's settings files in the probe's folder, if it exists and is trusted.
func (p *probe) link(path, name string) error {
	if _, err := os.Stat(path); err != nil || p.untrusted.reachedBy(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(p.in(name)), 0o700); err != nil {
		return err
	}
	return os.Symlink(path, p.in(name))
}
