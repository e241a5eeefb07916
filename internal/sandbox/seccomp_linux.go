package sandbox

import (
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// auditArch is zero on processors for which the filter has not been written.
var auditArch = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]

// Offsets in struct seccomp_data. Those of arguments are of their low halves.
const (
	offsetCall = 0
	offsetArch = 4
	offsetArg0 = 16
	offsetArg1 = 24
)

// program is classic BPF. Every piece below ends in a verdict or falls through to the next.
type program = []unix.SockFilter

// seccomp filters the calling thread's system calls, for what Landlock cannot express.
func seccomp(s *setup) error {
	filter := slices.Concat(
		load(offsetArch),
		when(auditArch, slices.Concat(load(offsetCall), calls(s), allow)),
		refuse(unix.ENOSYS), // 32-bit calls have other numbers
	)
	prog := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&prog)))
	if errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}

func calls(s *setup) program {
	const x32 = 0x40000000
	denied := refuse(unix.EPERM)
	p := slices.Concat(
		program{{Code: unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K, K: x32, Jf: 1}}, refuse(unix.ENOSYS),
		when(unix.SYS_IO_URING_SETUP, refuse(unix.ENOSYS)), // its operations bypass this filter
		when(unix.SYS_KEYCTL, denied), when(unix.SYS_ADD_KEY, denied), when(unix.SYS_REQUEST_KEY, denied),
		when(unix.SYS_IOCTL, slices.Concat(load(offsetArg1), when(unix.TIOCSTI, denied), when(unix.TIOCLINUX, denied), allow)),
	)
	if s.ABI < abiTruncate && !s.Namespaces {
		p = append(p, when(unix.SYS_TRUNCATE, denied)...)
	}
	if s.Spec.Network {
		return p
	}
	families := when(unix.AF_NETLINK, allow) // for listing interfaces
	if s.Namespaces {
		families = slices.Concat(families, when(unix.AF_INET, allow), when(unix.AF_INET6, allow))
	}
	if s.ABI >= abiUnixSockets {
		families = append(families, when(unix.AF_UNIX, allow)...)
	} else { // one of a pair of datagram sockets can send to any path
		kind := append(load(offsetArg1), unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: 0xf})
		p = append(p, when(unix.SYS_SOCKETPAIR, slices.Concat(kind, when(unix.SOCK_STREAM, allow), when(unix.SOCK_SEQPACKET, allow), denied))...)
	}
	return append(p, when(unix.SYS_SOCKET, slices.Concat(load(offsetArg0), families, denied))...)
}

var allow = program{{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}}

func refuse(errno unix.Errno) program {
	return program{{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}}
}

func load(offset uint32) program {
	return program{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// when runs body if the loaded word equals value.
func when(value uint32, body program) program {
	return append(program{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: uint8(len(body))}}, body...)
}
