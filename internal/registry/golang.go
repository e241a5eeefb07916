package registry

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"path/filepath"
	"runtime"
	"strings"
)

// readGo reads the defaults of Go's installation, then what `go env -w` has written, then the variables.
func readGo(s *settings) {
	values := map[string]string{}
	if root := cmp.Or(s.variable("GOROOT"), installation(s.path)); root != "" {
		maps.Copy(values, assignments(s.file(filepath.Join(root, "go.env"))))
	}
	if s.variable("GOENV") != "off" {
		config := s.configHome()
		if runtime.GOOS == "darwin" {
			config = s.home + "/Library/Application Support"
		}
		maps.Copy(values, assignments(s.file(s.place("GOENV", config+"/go/env"))))
	}

	s.add(goProxies(cmp.Or(s.variable("GOPROXY"), values["GOPROXY"]))...)
	s.add(goChecksumDatabase(cmp.Or(s.variable("GOSUMDB"), values["GOSUMDB"])))
}

// goProxies returns the URLs in a value of GOPROXY. Go looks no further than "direct" or "off".
func goProxies(list string) []string {
	var urls []string
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '|' }) {
		entry = strings.TrimSpace(entry)
		if entry == "direct" || entry == "off" {
			break
		}
		if !strings.Contains(entry, ":/") && strings.ContainsAny(entry, ".:") {
			entry = "https://" + entry
		}
		if _, ok := addressOf(entry); ok {
			urls = append(urls, entry)
		}
	}
	return urls
}

// goChecksumDatabase returns the URL in a value of GOSUMDB, which is NAME, NAME+KEY or NAME+KEY URL.
func goChecksumDatabase(value string) string {
	words := strings.Fields(value)
	switch {
	case len(words) == 0 || words[0] == "off":
		return ""
	case len(words) > 1:
		return words[1]
	default:
		return "https://" + firstWord(words[0], "+")
	}
}

const (
	smallGoModule = "github.com/google/uuid@v1.6.0"
	// largeGoModule is the path of a module's archive on a proxy. The public one sends only large ones elsewhere.
	largeGoModule = "/github.com/klauspost/compress/@v/v1.16.4.zip"
)

// fetchWithGo asks Go for its proxies, and tries each of them for the hosts that it sends downloads to.
func fetchWithGo(ctx context.Context, p *probe) error {
	p.set(
		"GOPATH="+p.in("go"), "GOMODCACHE="+p.in("modules"), "GOCACHE="+p.in("cache"), "GOTMPDIR="+p.in("tmp"),
		"GOFLAGS=-modcacherw", "GO111MODULE=on", "GOWORK=off", "GOTOOLCHAIN=local", "GOVCS=*:off", "GONOPROXY=none",
		// No variable sets the mode of Go's telemetry. This is the one with which it keeps from starting itself again.
		"GO_TELEMETRY_CHILD=2",
	)
	if err := p.write(map[string]string{"go.mod": "module probe\n"}); err != nil {
		return err
	}
	answer, err := p.run(ctx, p.path, "env", "GOPROXY", "GOSUMDB")
	if err != nil {
		return err
	}
	list, checksums, _ := strings.Cut(answer, "\n")
	proxies := goProxies(list)
	p.noteURLs(proxies...)
	p.noteURLs(goChecksumDatabase(checksums))

	return tryEach(ctx, proxies, func(proxy string) error {
		p.set("GOPROXY="+proxy, "GOSUMDB=off")
		if _, err := p.run(ctx, p.path, "-C", p.folder, "mod", "download", smallGoModule); err != nil {
			return err
		}
		// Go uses no proxy for the loopback, so it has not shown where a mirror there sends it.
		smallArchive := "/" + strings.Replace(smallGoModule, "@", "/@v/", 1) + ".zip"
		return errors.Join(p.follow(ctx, proxy, smallArchive), p.follow(ctx, proxy, largeGoModule))
	})
}

// follow starts a download through the probe's proxy, and hangs up at the first answer that is no redirect.
func (p *probe) follow(ctx context.Context, server, path string) error {
	failure := errors.New("a download from one of its proxies could not be started") // The cause may show a password.
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(server, "/")+path, nil)
	if err != nil {
		return failure
	}
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(p.proxy), DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return failure
	}
	return response.Body.Close()
}
