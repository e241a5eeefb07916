package standin

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/shellword"
)

// Supported is true where commands can be given access.
const Supported = true

// maxRequestSize is more than Linux lets a command's arguments and variables be.
const maxRequestSize = 16_000_000

// open writes the stand-ins, and serves them until ctx ends.
func (b *Broker) open(ctx context.Context) error {
	b.sweep()
	if err := b.writeStandIns(); err != nil {
		return err
	}

	var listener *net.UnixListener
	err := withSocketPath(b.folder, func(path string) (err error) {
		listener, err = net.ListenUnix("unixpacket", &net.UnixAddr{Name: path})
		return err
	})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false) // That path has gone.
	context.AfterFunc(ctx, func() { _ = listener.Close() })

	b.serving.Go(func() {
		for {
			conn, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			b.serving.Go(func() { b.serve(ctx, conn) })
		}
	})
	return nil
}

func (b *Broker) writeStandIns() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(b.folder, 0o700); err != nil {
		return err
	}
	for _, name := range b.names {
		script := fmt.Sprintf("#!/bin/sh\nexec %s %s %s %s \"$@\"\n",
			shellword.Quote(self), marker, shellword.Quote(b.folder), shellword.Quote(name))
		if err := writeScript(filepath.Join(b.folder, name), script); err != nil {
			return err
		}
	}
	return nil
}

// sweep removes what killed runs have left: the folders in which nobody listens, and that are not still being made.
func (b *Broker) sweep() {
	const timeToListen = time.Minute
	entries, _ := os.ReadDir(filepath.Dir(b.folder))
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || time.Since(info.ModTime()) < timeToListen {
			continue
		}
		folder := filepath.Join(filepath.Dir(b.folder), entry.Name())
		socket, err := connect(folder)
		if err == nil {
			_ = unix.Close(socket)
		} else if errors.Is(err, unix.ECONNREFUSED) || errors.Is(err, unix.ENOENT) {
			removeFolders(folder)
		}
	}
}

// serve does one command. Whatever does not speak as a stand-in does is hung up on.
func (b *Broker) serve(ctx context.Context, conn *net.UnixConn) {
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.Close() })
	received := receiveFiles(conn)
	stopWatching()
	_ = conn.Close()
	defer closeAll(received)
	if len(received) != 1+len(proc.Files{}) {
		return
	}
	control, err := net.FileConn(received[0])
	if err != nil {
		return
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = control.Close() })

	var asked request
	err = gob.NewDecoder(io.LimitReader(control, maxRequestSize)).Decode(&asked)
	if err != nil || len(asked.Words) == 0 {
		return
	}
	b.serving.Go(func() {
		_, _ = io.Copy(io.Discard, control)
		cancel() // The stand-in has been killed, or has had its answer.
	})
	_ = gob.NewEncoder(control).Encode(b.run(ctx, asked, proc.Files(received[1:])))
}

func receiveFiles(conn *net.UnixConn) []*os.File {
	const descriptorSize, wanted = 4, 4
	ancillary := make([]byte, unix.CmsgSpace(wanted*descriptorSize))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), ancillary)
	if err != nil {
		return nil
	}

	var files []*os.File
	attachments, _ := unix.ParseSocketControlMessage(ancillary[:size])
	for _, attachment := range attachments {
		descriptors, _ := unix.ParseUnixRights(&attachment)
		for _, descriptor := range descriptors {
			files = append(files, os.NewFile(uintptr(descriptor), ""))
		}
	}
	return files
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// writeScript keeps any process from being started meanwhile. One would inherit the open file for a moment, in which
// the kernel would refuse to run the script.
func writeScript(path, content string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(content), 0o700)
}
