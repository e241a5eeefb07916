package sandbox

import (
	"encoding/binary"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// Loopback is the private network of a sandbox's commands, as bamboo reaches into it. A socket belongs for good to
// the namespace in which it was made, so the launcher makes them, and bamboo binds and connects them.
type Loopback struct {
	// procDir shows the state of the namespace.
	procDir string
	// These are the counts that [Loopback.newFailures] last saw.
	strays  atomic.Int64
	refused atomic.Int64

	// mu is held from a request for a socket to its answer.
	mu       sync.Mutex
	launcher *os.File
}

// Listener is a TCP socket that accepts connections from the loopback.
type Listener struct {
	// Address is one at which it can be reached.
	Address netip.AddrPort
	// inode tells which processes hold it.
	inode string
}

// Port is the port of its address.
func (l Listener) Port() int { return int(l.Address.Port()) }

// isLocalhost is false of a listener at another address of the loopback, such as 127.0.0.2.
func (l Listener) isLocalhost() bool {
	addr := l.Address.Addr()
	return addr.Is6() || addr == netip.AddrFrom4([4]byte{127, 0, 0, 1})
}

// IsHeldBy reports whether any of the processes has the socket open.
func (l Listener) IsHeldBy(pids []int) bool {
	for _, pid := range pids {
		descriptors, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/fd/*")
		for _, descriptor := range descriptors {
			if target, _ := os.Readlink(descriptor); target == "socket:["+l.inode+"]" {
				return true
			}
		}
	}
	return false
}

// HasPort reports whether any of the listeners has the port.
func HasPort(listeners []Listener, port int) bool {
	return slices.ContainsFunc(listeners, func(listener Listener) bool { return listener.Port() == port })
}

// MachineListeners lists the listeners outside any sandbox.
func MachineListeners() []Listener { return listenersIn("/proc/self/net") }

// Listeners lists the listeners inside the sandbox, bamboo's own included.
func (l *Loopback) Listeners() []Listener { return listenersIn(l.procDir) }

func listenersIn(procDir string) []Listener {
	// The columns of a row, and the state of a socket that listens.
	const (
		addressColumn = 1
		stateColumn   = 3
		inodeColumn   = 9
		listening     = "0A"
	)
	var found []Listener
	for _, name := range []string{"tcp", "tcp6"} {
		table, _ := os.ReadFile(filepath.Join(procDir, name))
		for row := range strings.Lines(string(table)) {
			columns := strings.Fields(row)
			if len(columns) <= inodeColumn || columns[stateColumn] != listening {
				continue
			}
			if address, ok := loopbackAddress(columns[addressColumn]); ok {
				found = append(found, Listener{Address: address, inode: columns[inodeColumn]})
			}
		}
	}
	return found
}

// loopbackAddress reads ADDRESS:PORT in hexadecimal, where each four bytes of the address are in the processor's order.
// It reports false for a socket that is bound to another interface.
func loopbackAddress(column string) (netip.AddrPort, bool) {
	const digitsInWord = 8
	digits, portDigits, _ := strings.Cut(column, ":")
	var bytes []byte
	for word := range slices.Chunk([]byte(digits), digitsInWord) {
		value, _ := strconv.ParseUint(string(word), 16, 32)
		bytes = binary.NativeEndian.AppendUint32(bytes, uint32(value))
	}
	addr, _ := netip.AddrFromSlice(bytes)
	port, _ := strconv.ParseUint(portDigits, 16, 16)

	switch addr = addr.Unmap(); addr {
	case netip.IPv4Unspecified():
		addr = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	case netip.IPv6Unspecified():
		addr = netip.IPv6Loopback()
	}
	return netip.AddrPortFrom(addr, uint16(port)), addr.IsLoopback()
}

// newFailures reports whether, since it was last called, a command has tried to reach the network directly, and
// whether one has tried a TCP port on which nothing listens.
func (l *Loopback) newFailures() (strayed, wasRefused bool) {
	counts := l.counters()
	// A name server on the loopback is tried by datagrams that find no port. Any other address has no route.
	strays := counts["OutNoRoutes"] + counts["NoPorts"]
	refused := counts["AttemptFails"]
	return l.strays.Swap(strays) < strays, l.refused.Swap(refused) < refused
}

// counters returns the kernel's counts of events in the private network by name, summed over the protocols.
func (l *Loopback) counters() map[string]int64 {
	// Each protocol has a row of names, and then a row of values.
	table, _ := os.ReadFile(filepath.Join(l.procDir, "snmp"))
	counts := map[string]int64{}
	for pair := range slices.Chunk(strings.Split(string(table), "\n"), 2) {
		names := strings.Fields(pair[0])
		values := strings.Fields(pair[len(pair)-1])
		for i, name := range names[:min(len(names), len(values))] {
			value, _ := strconv.ParseInt(values[i], 10, 64)
			counts[name] += value
		}
	}
	return counts
}
