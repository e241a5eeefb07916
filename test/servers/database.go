//go:build unix

package servers

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// Account is the folder of a database server, and the user who runs it. Neither server will run as root.
type Account struct {
	Dir  string
	user *syscall.Credential // nil for the user of the test
}

// NewAccount makes a folder that is removed when the test ends.
func NewAccount(t testing.TB) Account {
	dir, err := os.MkdirTemp("", "bamboo-db")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if os.Geteuid() != 0 {
		return Account{Dir: dir}
	}

	nobody, err := user.Lookup("nobody")
	must(t, err)
	id, err := strconv.Atoi(nobody.Uid)
	must(t, err)
	must(t, os.Chown(dir, id, id))
	return Account{Dir: dir, user: &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}}
}

// Command runs a program as the account, in its folder.
func (a Account) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = a.Dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + a.Dir, "LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.user}
	return cmd
}

// StartPostgres runs a new PostgreSQL until the test ends, and returns its port once it takes connections. Its
// superuser is admin.
func StartPostgres(t testing.TB, account Account, password string) string {
	must(t, os.WriteFile(filepath.Join(account.Dir, "password"), []byte(password), 0o644))
	Succeed(t, account.Command("initdb",
		"--pgdata=data", "--username=admin", "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--no-sync"))

	port := FreePort(t)
	Start(t, port, account.Command("postgres",
		"-D", "data", "-h", "127.0.0.1", "-p", port, "-k", account.Dir, "-c", "timezone=UTC", "-c", "fsync=off"))
	Await(t, "PostgreSQL", func() bool {
		return account.Command("pg_isready", "--host=127.0.0.1", "--port="+port, "--username=admin").Run() == nil
	})
	return port
}
