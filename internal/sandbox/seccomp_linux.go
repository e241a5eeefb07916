package sandbox

import (
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data. Those of arguments are of their low halves.
const (
	offsetCall = 0
	offsetArch = 4
	offsetArg0 = 16
	offsetArg1 = 24
)

const (
	// firstX32Call is where the numbers of the x32 ABI start, which shares its architecture with amd64.
	firstX32Call = 0x40000000
	// socketTypeMask takes flags such as SOCK_CLOEXEC off the type of a socket.
	socketTypeMask = 0xf
)

// program is classic BPF. Every piece below ends in a verdict or falls through to the next.
type program = []unix.SockFilter

// auditArch returns the kernel's name for this processor, or zero if the filter has not been written for it.
func auditArch() uint32 {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64
	default:
		return 0
	}
}

// applySeccomp filters the calling thread's system calls, for what Landlock cannot express.
func applySeccomp(s *setup) error {
	filter := seccompFilter(s)
	header := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(
		unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}

func seccompFilter(s *setup) program {
	return slices.Concat(
		load(offsetArch),
		when(auditArch(),
			load(offsetCall),
			callRules(s),
			allow(),
		),
		refuse(unix.ENOSYS), // 32-bit calls have other numbers.
	)
}

// callRules expects the number of the call to be loaded, and falls through for a call that it has no rule for.
func callRules(s *setup) program {
	rules := slices.Concat(
		whenAtLeast(firstX32Call, refuse(unix.ENOSYS)),

		// The operations of io_uring bypass this filter.
		when(unix.SYS_IO_URING_SETUP, refuse(unix.ENOSYS)),

		// The kernel's keyrings may hold credentials.
		when(unix.SYS_KEYCTL, deny()),
		when(unix.SYS_ADD_KEY, deny()),
		when(unix.SYS_REQUEST_KEY, deny()),

		// These two requests can type into a terminal.
		when(unix.SYS_IOCTL,
			load(offsetArg1),
			when(unix.TIOCSTI, deny()),
			when(unix.TIOCLINUX, deny()),
			allow(),
		),
	)
	if s.ABI < abiTruncate && !s.Namespaces {
		rules = append(rules, when(unix.SYS_TRUNCATE, deny())...)
	}
	if !s.Spec.Network {
		rules = append(rules, socketRules(s)...)
	}
	return rules
}

// socketRules allows only the sockets that cannot reach out of the sandbox.
func socketRules(s *setup) program {
	families := when(unix.AF_NETLINK, allow()) // Listing interfaces needs it.
	if s.Namespaces {
		// The network namespace has only its own loopback.
		families = slices.Concat(families, when(unix.AF_INET, allow()), when(unix.AF_INET6, allow()))
	}
	if s.ABI >= abiUnixSockets {
		// Landlock decides which Unix sockets can be reached.
		families = append(families, when(unix.AF_UNIX, allow())...)
	}
	if s.ABI < abiUnixSockets && s.Spec.StandIns != "" {
		// The broker listens on a type of socket that hardly any service does, and no other type can connect to one.
		families = append(families, when(unix.AF_UNIX,
			load(offsetArg1),
			mask(socketTypeMask),
			when(unix.SOCK_SEQPACKET, allow()),
			deny(),
		)...)
	}
	sockets := when(unix.SYS_SOCKET, load(offsetArg0), families, deny())
	if s.ABI >= abiUnixSockets {
		return sockets
	}

	// One of a pair of datagram sockets can send to any path, so only the connected types are allowed.
	pairs := when(unix.SYS_SOCKETPAIR,
		load(offsetArg1),
		mask(socketTypeMask),
		when(unix.SOCK_STREAM, allow()),
		when(unix.SOCK_SEQPACKET, allow()),
		deny(),
	)
	return slices.Concat(pairs, sockets)
}

func allow() program {
	return program{{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}}
}

func deny() program { return refuse(unix.EPERM) }

// refuse makes the call fail with errno.
func refuse(errno unix.Errno) program {
	return program{{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}}
}

// load reads a word of struct seccomp_data.
func load(offset uint32) program {
	return program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// mask keeps only the given bits of the loaded word.
func mask(bits uint32) program {
	return program{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: bits}}
}

// when runs body if the loaded word equals value.
func when(value uint32, body ...program) program {
	return branch(unix.BPF_JEQ, value, slices.Concat(body...))
}

// whenAtLeast runs body if the loaded word is value or more.
func whenAtLeast(value uint32, body program) program {
	return branch(unix.BPF_JGE, value, body)
}

// branch jumps over body unless the comparison holds. A jump can pass at most 255 instructions.
func branch(comparison uint16, value uint32, body program) program {
	jump := unix.SockFilter{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: value, Jf: uint8(len(body))}
	return append(program{jump}, body...)
}
