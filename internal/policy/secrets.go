package policy

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

// maxKeyBytes is the size of the largest file that is searched for a private key.
const maxKeyBytes = 1_000_000

// isSecretFile knows .env files and private keys by name, wherever they are.
func isSecretFile(path tools.Path) bool {
	return hasSecretName(path.Named) || hasSecretName(path.Real) || isKeyFile(path)
}

func hasSecretName(file string) bool {
	name := strings.ToLower(filepath.Base(file))
	switch name {
	case ".env", ".netrc", ".git-credentials":
		return true
	case "environ":
		return strings.HasPrefix(file, "/proc/")
	}

	switch filepath.Ext(name) {
	case ".example", ".sample", ".template", ".dist":
		return false
	default:
		return strings.HasPrefix(name, ".env.")
	}
}

func isKeyFile(path tools.Path) bool {
	return holdsKey(path.Real) || (path.Named != path.Real && holdsKey(path.Named))
}

// holdsKey reports whether a file is a private key. It reads the file only if the name leaves that open.
func holdsKey(file string) bool {
	name := strings.ToLower(filepath.Base(file))
	switch name {
	case "id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk":
		return true
	}

	switch filepath.Ext(name) {
	case ".p12", ".pfx", ".p8", ".pk8", ".ppk", ".jks", ".keystore":
		return true
	case ".key":
		return !isOtherKindOfKeyFile(file)
	case ".pem", ".asc", ".priv":
		return hasPrivateKeyBlock(file)
	}
	mayBeKey := strings.Contains(name, ".key.") || strings.Contains(name, ".pem.") || isNamedLikeSSHKey(name)
	return mayBeKey && hasPrivateKeyBlock(file)
}

// isNamedLikeSSHKey knows names such as id_rsa_work, id_ed25519.bak, deploy_key and ssh_host_rsa_key.
func isNamedLikeSSHKey(name string) bool {
	for _, prefix := range []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	for _, suffix := range []string{"_key", "-key", "_rsa", "_ed25519"} {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return false
}

func hasPrivateKeyBlock(file string) bool {
	return bytes.Contains(readSmallFile(file, maxKeyBytes), []byte("PRIVATE KEY"))
}

// readSmallFile returns nothing for a file that is over the limit, cannot be read, or is a pipe or a device.
func readSmallFile(file string, limit int) []byte {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := paths.ReadFile(file, limit)
	return content
}

// isOtherKindOfKeyFile reports whether a file that ends in .key is a public key, a certificate, or a Keynote
// presentation. That is a folder, a zip archive, or in any case larger than a key.
func isOtherKindOfKeyFile(file string) bool {
	info, err := os.Stat(file)
	if err != nil {
		return false
	}
	if info.IsDir() || info.Size() > maxKeyBytes {
		return true
	}

	content := readSmallFile(file, maxKeyBytes)
	if bytes.HasPrefix(content, []byte("PK\x03\x04")) {
		return true
	}
	isPublic := bytes.Contains(content, []byte("PUBLIC KEY")) || bytes.Contains(content, []byte("BEGIN CERTIFICATE"))
	return isPublic && !bytes.Contains(content, []byte("PRIVATE KEY"))
}
