package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/modeltest"
)

func init() { programs["fetch"] = fetch }

// fetch is `fetch URL`. It prints a page that it gets through $HTTP_PROXY, even one on the loopback.
func fetch() {
	proxy, err := url.Parse(os.Getenv("HTTP_PROXY"))
	if err != nil {
		log.Fatal(err)
	}
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	response, err := client.Get(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	page, _ := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if response.StatusCode != http.StatusOK {
		log.Fatal(response.Status)
	}
	fmt.Println(string(page))
}

// site is a server of the test's, outside the sandbox.
type site struct {
	address string
	port    string
	visits  atomic.Int32
}

// newSite listens on an address of the loopback. Any but 127.0.0.1 is reached only through the proxy, as a host is.
func newSite(t *testing.T, ip string) *site {
	listener, err := net.Listen("tcp", ip+":0")
	must(t, err)
	s := &site{address: listener.Addr().String()}
	_, s.port, _ = net.SplitHostPort(s.address)

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.visits.Add(1)
		fmt.Fprintf(w, "the page at %s", r.RequestURI)
	}))
	must(t, server.Listener.Close())
	server.Listener = listener
	server.Start()
	t.Cleanup(server.Close)
	return s
}

func (s *site) fetchLine() string { return "fetch http://" + s.address + "/" }

func (s *site) expectVisits(t *testing.T, want int32) {
	t.Helper()
	if got := s.visits.Load(); got != want {
		t.Errorf("%s had %d visits, want %d", s.address, got, want)
	}
}

// callOf is one call, whose arguments are given as a map.
func callOf(tool string, arguments map[string]any) modeltest.Call {
	return modeltest.Call{Name: tool, Args: string(llm.JSON(arguments))}
}

func replyWith(calls ...modeltest.Call) modeltest.Turn { return modeltest.Turn{Calls: calls} }

// resultOfRun runs a turn that must end with an exit code, and returns its result.
func (r *rig) resultOfRun(code int, flags ...string) event.Result {
	r.t.Helper()
	cmd := r.command(append([]string{"run", "-o", "json", "go"}, flags...)...)
	out, _ := cmd.Output()
	if cmd.ProcessState.ExitCode() != code {
		r.t.Fatalf("%q: %v, want exit code %d: %s", flags, cmd.ProcessState, code, out)
	}
	return resultIn(r.t, out)
}

func TestTheKernelHoldsToTheHosts(t *testing.T) {
	for _, user := range []string{"root", "user"} {
		t.Run(user, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, "nothing", user == "root")
			host := newSite(t, "127.0.0.2")
			otherHost := newSite(t, "127.0.0.2")
			service := newSite(t, "127.0.0.1")
			otherService := newSite(t, "127.0.0.1")

			m.check(confinement{
				flags: []string{"--allow-host", host.address + ",localhost:" + service.port, "--allow-host", "*:*"},
				work: []string{
					host.fetchLine(),
					service.fetchLine(),
					"probe dial tcp " + service.address,
					"probe dial tcp localhost:" + service.port,
				},
				stopped: []string{
					"probe dial tcp " + host.address, // It ignores the proxy.
					otherHost.fetchLine(),
					otherService.fetchLine(),
					"fetch http://0.0.0.0:" + otherService.port,
					"fetch http://[::ffff:127.0.0.1]:" + otherService.port,
					"probe dial tcp " + otherService.address,
					m.listen("unix", m.root+"/outside/sock"),
					m.listen("unix", "@"+m.root),
				},
			})
			m.check(confinement{
				flags:   []string{"--allow-host", "localhost:" + service.port, "--deny", "network(localhost)"},
				stopped: []string{service.fetchLine(), "HTTP_PROXY=http://" + service.address + " fetch http://a.test"},
			})

			host.expectVisits(t, 1)
			service.expectVisits(t, 1)
			otherHost.expectVisits(t, 0)
			otherService.expectVisits(t, 0)
		})
	}
}

func TestWithoutNamespacesNoHostOpens(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "namespaces", false)
	service := newSite(t, "127.0.0.1")
	m.serveTurns(shell(service.fetchLine()), shell("probe dial tcp "+service.address+" | cat"), finalAnswer)

	out, err := m.command("run", "--allow-host", "localhost:"+service.port, "go").CombinedOutput()
	must(t, err)
	includes(t, string(out), "the rules for localhost:"+service.port+" open nothing", "user namespaces")
	includes(t, m.script.Requests()[0].System, "no network, not even localhost")
	if notes := strings.Count(m.lastRequest(), "run bamboo with --network"); notes != 2 {
		t.Errorf("%d of the 2 commands have a note: %s", notes, m.lastRequest())
	}
	service.expectVisits(t, 0)
}

func TestARefusalNamesItsHostAndFlag(t *testing.T) {
	t.Parallel()

	// The two commands run at once, and neither ends until both have been refused.
	together := func(name, other string) modeltest.Call {
		line := fmt.Sprintf("fetch https://%s.test 2>&1 | tail -1; touch %[1]s; until test -e %s; do sleep .01; done",
			name, other)
		return callOf("shell", map[string]any{"command": line})
	}
	r := newRig(t,
		replyWith(together("one", "two"), together("two", "one")),
		shell("fetch https://one.test; fetch http://three.test:8080; fetch https://barred.test; true"),
		finalAnswer)
	result := r.resultOfRun(0, "--deny", "network(barred.test)")

	includes(t, result.ToolCalls[0].Output, "refused a connection to one.test:443", "--allow-host one.test]")
	excludes(t, result.ToolCalls[0].Output, "two.test", "unsandboxed", "--network")
	includes(t, result.ToolCalls[1].Output, "--allow-host two.test]")

	flags := map[string]string{}
	for _, denied := range result.Denied {
		flags[denied.Name+" "+string(denied.Input)] = denied.AllowFlag
	}
	want := map[string]string{
		`network {"host":"one.test:443"}`:    "--allow-host one.test",
		`network {"host":"two.test:443"}`:    "--allow-host two.test",
		`network {"host":"three.test:8080"}`: "--allow-host three.test:8080",
		`network {"host":"barred.test:443"}`: "",
	}
	if len(result.Denied) != len(want) || fmt.Sprint(flags) != fmt.Sprint(want) {
		t.Errorf("the result lists %v, want %v", flags, want)
	}
}

func TestARefusalToAJobReachesTheUser(t *testing.T) {
	t.Parallel()
	job := "until test -e go; do sleep .01; done; fetch https://late.test; touch tried; sleep 600"
	r := newRig(t,
		replyWith(callOf("shell", map[string]any{"command": job, "background": true})),
		shell("touch go; until test -e tried; do sleep .01; done"),
		finalAnswer)
	includes(t, r.expect(0, "run", "go"), "late.test:443", "pass --allow-host late.test")
}

func TestTheUsersProxyIsChained(t *testing.T) {
	t.Parallel()
	upstream := newSite(t, "127.0.0.1")

	// These addresses are reserved for documentation, and only the test's own proxy hears of them.
	r := newRig(t, shell("fetch http://198.51.100.7/a; fetch http://198.51.100.8/b; env"), finalAnswer)
	r.env = append(r.env, "HTTP_PROXY=http://me:hush-hush@"+upstream.address)
	r.resultOfRun(0, "--allow-host", "198.51.100.7")

	includes(t, r.lastRequest(), "the page at http://198.51.100.7/a", "--allow-host 198.51.100.8")
	excludes(t, r.lastRequest(), upstream.address)
	upstream.expectVisits(t, 1)
}

func TestANewHostIsAQuestion(t *testing.T) {
	t.Parallel()
	once := newSite(t, "127.0.0.2")
	always := newSite(t, "127.0.0.2")
	never := newSite(t, "127.0.0.2")
	twice := func(s *site) modeltest.Turn { return shell(s.fetchLine() + " & " + s.fetchLine() + "; wait") }
	background := replyWith(callOf("shell", map[string]any{"command": always.fetchLine(), "background": true}))
	readJob := replyWith(callOf("shell", map[string]any{"job": 1, "timeout": 60}))
	r := newRig(t, twice(once), twice(once), background, readJob, twice(never), finalAnswer)

	person := r.converse()
	person.send(map[string]any{"type": "user", "text": "go"})
	answers := []struct {
		about  *site
		answer map[string]any
	}{
		{once, map[string]any{"allow": true}},
		{always, map[string]any{"allow": true, "always": true}},
		{never, map[string]any{"allow": false, "reason": "not that one"}},
	}
	for _, step := range answers {
		question := person.next("permission_request")
		includes(t, question.Raw, `"name":"network"`, `"always":["network(`+step.about.address+`)"]`)
		includes(t, question.Get("preview").Str, step.about.fetchLine())
		step.answer["type"] = "permission_response"
		step.answer["id"] = question.Get("id").Str
		person.send(step.answer)
	}
	includes(t, person.next("result").Get("[status,denied.#.rule]").Raw, `["ok",["denied by the user: not that one"]]`)
	includes(t, r.lastRequest(), "not that one")
	person.leave()

	// Only "always" outlasts the run.
	r.serveTurns(shell(always.fetchLine()), shell(once.fetchLine()), finalAnswer)
	r.resultOfRun(0)
	once.expectVisits(t, 4)
	always.expectVisits(t, 2)
	never.expectVisits(t, 0)
}

func TestASubAgentGetsNoMoreHostsThanItsCaller(t *testing.T) {
	t.Parallel()
	shared := newSite(t, "127.0.0.2")
	own := newSite(t, "127.0.0.2")
	r := newRig(t,
		replyWith(callOf("agent", map[string]any{"agent": "helper", "prompt": "look"})),
		shell(shared.fetchLine()+"; "+own.fetchLine()), finalAnswer, finalAnswer)
	r.write("first.yaml", "agents: {helper: {extends: ./helper.yaml}}")
	r.write("helper.yaml", "sandbox: {network: true}\npermissions: {allow: ['network("+own.address+")']}")

	result := r.resultOfRun(0, "--profile", "first.yaml", "--allow-host", shared.address)
	includes(t, string(llm.JSON(result.Denied)), "--allow-host "+own.address)
	shared.expectVisits(t, 1)
	own.expectVisits(t, 0)
}

func TestAFlowsCommandHasTheSameHosts(t *testing.T) {
	t.Parallel()
	allowed := newSite(t, "127.0.0.2")
	r := newRig(t)
	line := allowed.fetchLine() + " && fetch https://no.test"
	r.write("flow.yaml", "steps:\n  - {id: get, run: "+strconv.Quote(line)+"}")

	includes(t, r.expect(1, "flow", "run", "flow.yaml", "--allow-host", allowed.address), "--allow-host no.test")
	allowed.expectVisits(t, 1)
}

func TestTheProxyOutlivesItsLauncher(t *testing.T) {
	t.Parallel()
	host := newSite(t, "127.0.0.2")
	r := newRig(t)
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		if request.Number == 2 {
			launcher := r.await("launcher")
			must(t, r.program("kill", "-KILL", launcher).Run())
			must(t, awaitExit(launcher))
		}
		if request.Number > 2 {
			return finalAnswer, nil
		}
		return shell("echo $PPID >launcher; " + host.fetchLine()), nil
	})
	r.resultOfRun(0, "--allow-host", host.address)
	host.expectVisits(t, 2)
}

func TestRulesThatCannotBindAreNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer)
	includes(t, r.expect(0, "run", "--network", "--deny", "network(a.test)", "go"), "do not bind")
	includes(t, r.expect(2, "run", "--allow-host", "https://a.test/", "go"), "--allow-host", "a URL will not do")
}

func TestEveryJVMUsesTheProxyOnlyIfThereIsAHostToReach(t *testing.T) {
	t.Parallel()
	for hosts, want := range map[string]bool{"a.test": true, "localhost:5432": false} {
		r := newRig(t, shell("echo $JAVA_TOOL_OPTIONS"), finalAnswer)
		output := r.resultOfRun(0, "--allow-host", hosts).ToolCalls[0].Output
		if strings.Contains(output, "-Dhttps.proxyHost=") != want {
			t.Errorf("with %s, the options are %q", hosts, output)
		}
	}
}

// urlopen is a line that prints a page with a real client, which obeys NO_PROXY.
func urlopen(address string) string {
	return fmt.Sprintf(`python3 -c "import urllib.request as u; print(u.urlopen('http://%s/').read())"`, address)
}

func TestOnlyLocalhostGoesPastTheProxy(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("echo $NO_PROXY"), finalAnswer)
	direct := r.resultOfRun(0).ToolCalls[0].Output
	includes(t, direct, "localhost", "127.0.0.1,")
	excludes(t, direct, "127.0.0.0/")
}

func TestCommandsReachTheirOwnServersByAnyName(t *testing.T) {
	t.Parallel()
	serve := func(folder, ip string) string {
		return fmt.Sprintf("mkdir %s; echo at-%[1]s >%[1]s/index.html; python3 -m http.server -d %[1]s -b %s 8000 & "+
			"until (: </dev/tcp/%[2]s/8000) 2>/dev/null; do sleep .05; done", folder, ip)
	}
	machine, err := os.Hostname()
	must(t, err)
	r := newRig(t,
		shell(serve("two", "127.0.0.2")), shell(urlopen(machine+":8000")),
		shell(serve("three", "127.0.0.3")), shell(urlopen("127.0.0.2:8000")), shell(urlopen("127.0.0.3:8000")),
		finalAnswer)

	calls := r.resultOfRun(0).ToolCalls
	includes(t, calls[1].Output, "at-two")
	includes(t, calls[3].Output, "at-two")
	includes(t, calls[4].Output, "at-three")
}

func TestAServerThatACommandKillsLeavesNoPortBehind(t *testing.T) {
	t.Parallel()
	port := freePort(t)
	answers := "(: </dev/tcp/127.0.0.1/" + port + ")"
	serve := "echo $$ >pid; exec python3 -m http.server " + port
	r := newRig(t,
		replyWith(callOf("shell", map[string]any{"command": serve, "background": true})),
		shell("until "+answers+" 2>/dev/null; do sleep .05; done"),
		shell("kill $(cat pid); while "+answers+"; do sleep .05; done; echo port "+port),
		replyWith(callOf("http_request", map[string]any{"url": "http://localhost:" + port})),
		finalAnswer)

	calls := r.resultOfRun(0).ToolCalls
	includes(t, calls[0].Output+calls[1].Output, "the user can open it")
	excludes(t, calls[2].Output, "sandbox")
	includes(t, calls[3].Output, "nothing listens")
}

func TestTheModelHearsWhyAnAllowedHostFailed(t *testing.T) {
	t.Parallel()
	closed := "127.0.0.2:" + freePort(t)
	r := newRig(t, shell("fetch https://"+closed), finalAnswer)
	result := r.resultOfRun(0, "--allow-host", closed)

	includes(t, result.ToolCalls[0].Output, closed+" is allowed, but could not be reached", "connection refused")
	excludes(t, result.ToolCalls[0].Output, "--allow-host", "will not help")
}

func TestAnInterruptedQuestionIsNoRefusal(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("fetch https://a.test"), finalAnswer)
	person := r.converse()
	person.send(map[string]any{"type": "user", "text": "go"})
	person.next("permission_request")
	person.send(map[string]any{"type": "interrupt"})

	excludes(t, person.next("result").Raw, "--allow-host", "will not help")
	person.send(map[string]any{"type": "user", "text": "go on"})
	person.next("result")
	excludes(t, r.lastRequest(), "will not help")
	person.leave()
}

func TestRunOnATerminalCanAlwaysAllowAHost(t *testing.T) {
	t.Parallel()
	refused := newSite(t, "127.0.0.2")
	host := newSite(t, "127.0.0.2")
	r := newRig(t, shell(refused.fetchLine()), shell(host.fetchLine()), finalAnswer)

	term := r.terminal("run", "go")
	term.then("", "a to always allow network("+refused.address+")")
	term.then("actually, no\n", "a to always allow network("+host.address+")")
	term.then("a\n", "Done")
	must(t, term.cmd.Wait())

	r.serveTurns(shell(host.fetchLine()), finalAnswer)
	r.resultOfRun(0)
	host.expectVisits(t, 2)
	refused.expectVisits(t, 0)
}
