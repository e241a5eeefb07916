package database

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	driver "github.com/go-sql-driver/mysql"
	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/paths"
)

// tlsMode is how much a connection must be protected. Each asks for more than the one before.
type tlsMode int

const (
	tlsUnstated tlsMode = iota
	tlsDisabled
	tlsPreferred
	tlsRequired
	tlsVerifyCA
	tlsVerifyIdentity
)

// mysqlTLS is what the options of a URL say of TLS, in the spelling of any of the common clients.
type mysqlTLS struct {
	// mode is the strictest that any option asks for.
	mode       tlsMode
	isDisabled bool
	// skipsVerification is set by an option that takes back the check which a plain ssl=true brings.
	skipsVerification bool
	isSwitchedOn      bool

	caFile   string
	certFile string
	keyFile  string
}

// plainName folds the spellings of an option or a mode, such as ssl-mode, ssl_mode and sslMode.
func plainName(name string) string {
	return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
}

// isAboutTLS goes by an option's name. Such an option is never left to a driver that does not know it, which would log
// in without TLS and then send the option to the server as a variable.
func isAboutTLS(name string) bool {
	lower := strings.ToLower(name)
	isUnrelated := strings.Contains(name, ".") // a setting of an extension or an application
	return !isUnrelated && slices.ContainsFunc([]string{"ssl", "tls", "certificate"}, func(word string) bool {
		return strings.Contains(lower, word)
	})
}

// takeMySQLTLS removes the options that are about TLS, and returns what they say.
func takeMySQLTLS(options url.Values) (*mysqlTLS, error) {
	settings := &mysqlTLS{}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if !isAboutTLS(name) {
			continue
		}
		for _, value := range options[name] {
			if !settings.set(plainName(name), value) {
				return nil, fmt.Errorf("the dsn's option %s, or its value, is not known; for TLS, write "+
					"ssl-mode=REQUIRED, VERIFY_CA or VERIFY_IDENTITY, and files as ssl-ca, ssl-cert and ssl-key", name)
			}
		}
		options.Del(name)
	}
	return settings, settings.settle()
}

// set reports false for an option or a value that it does not know.
func (s *mysqlTLS) set(name, value string) bool {
	switch name {
	case "sslmode", "sslaccept":
		return s.setMode(value)
	case "ssl", "tls":
		return s.setSwitch(value)
	case "usessl":
		return s.setIf(value, tlsRequired, tlsDisabled)
	case "requiressl":
		return s.setIf(value, tlsRequired, tlsUnstated)
	case "ssldisabled":
		return s.setIf(value, tlsDisabled, tlsUnstated)
	case "verifyservercertificate", "sslverifycert":
		return s.setVerification(value, tlsVerifyCA)
	case "sslverifyidentity", "sslverifyservercert":
		return s.setVerification(value, tlsVerifyIdentity)
	case "sslca", "sslrootcert":
		s.caFile = value
	case "sslcert":
		s.certFile = value
	case "sslkey":
		s.keyFile = value
	default:
		return false
	}
	return value != ""
}

func (s *mysqlTLS) ask(mode tlsMode) {
	s.mode = max(s.mode, mode)
	s.isDisabled = s.isDisabled || mode == tlsDisabled
}

func (s *mysqlTLS) setMode(value string) bool {
	switch plainName(value) {
	case "disabled", "disable":
		s.ask(tlsDisabled)
	case "preferred", "prefer", "allow":
		s.ask(tlsPreferred)
	case "required", "require", "trust", "skipverify", "acceptinvalidcerts":
		s.ask(tlsRequired)
	case "verifyca":
		s.ask(tlsVerifyCA)
	case "verifyidentity", "verifyfull", "strict":
		s.ask(tlsVerifyIdentity)
	default:
		return false
	}
	return true
}

// setSwitch takes true, false, a mode, or the object that Node's driver takes.
func (s *mysqlTLS) setSwitch(value string) bool {
	if object := gjson.Parse(value); object.IsObject() {
		rejects := object.Get("rejectUnauthorized")
		s.isSwitchedOn = true
		s.skipsVerification = rejects.Type == gjson.False
		return rejects.IsBool() && len(object.Map()) == 1
	}
	isOn, isKnown := parseSwitch(value)
	switch {
	case !isKnown:
		return s.setMode(value)
	case isOn:
		s.isSwitchedOn = true
	default:
		s.ask(tlsDisabled)
	}
	return true
}

func (s *mysqlTLS) setIf(value string, ifOn, ifOff tlsMode) bool {
	isOn, isKnown := parseSwitch(value)
	if isOn {
		s.ask(ifOn)
	} else {
		s.ask(ifOff)
	}
	return isKnown
}

func (s *mysqlTLS) setVerification(value string, mode tlsMode) bool {
	isOn, _ := parseSwitch(value)
	s.skipsVerification = s.skipsVerification || !isOn
	return s.setIf(value, mode, tlsUnstated)
}

func parseSwitch(value string) (isOn, isKnown bool) {
	isOn = slices.Contains([]string{"true", "1", "on", "yes"}, strings.ToLower(value))
	isOff := slices.Contains([]string{"false", "0", "off", "no"}, strings.ToLower(value))
	return isOn, isOn || isOff
}

// settle adds what the options imply together.
func (s *mysqlTLS) settle() error {
	if s.isSwitchedOn && !s.skipsVerification {
		s.ask(tlsVerifyIdentity)
	}
	if s.isSwitchedOn || s.certFile != "" {
		s.ask(tlsRequired)
	}
	if s.caFile != "" {
		s.ask(tlsVerifyCA)
	}

	if s.isDisabled && s.mode > tlsDisabled {
		return errors.New("the dsn both asks for TLS and turns it off; remove one of the options")
	}
	if (s.certFile == "") != (s.keyFile == "") {
		return errors.New("the dsn needs both ssl-cert and ssl-key, or neither; the server's authority is ssl-ca")
	}
	return nil
}

// apply sets up the driver for a server with that name.
func (s *mysqlTLS) apply(config *driver.Config, host string) error {
	if s.mode <= tlsDisabled {
		return nil
	}
	if s.mode == tlsPreferred {
		config.AllowFallbackToPlaintext = true
	}
	config.TLS = &tls.Config{ServerName: host, InsecureSkipVerify: s.mode < tlsVerifyIdentity}

	if s.caFile != "" {
		roots, err := loadAuthorities(s.caFile)
		if err != nil {
			return err
		}
		config.TLS.RootCAs = roots
	}
	if s.mode == tlsVerifyCA {
		config.TLS.VerifyConnection = verifyChain(config.TLS.RootCAs)
	}
	if s.certFile != "" {
		certificate, err := tls.LoadX509KeyPair(s.certFile, s.keyFile)
		if err != nil {
			return fmt.Errorf("the dsn's ssl-cert and ssl-key cannot be used: %w", err)
		}
		config.TLS.Certificates = []tls.Certificate{certificate}
	}
	return nil
}

func loadAuthorities(path string) (*x509.CertPool, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s, the dsn's ssl-ca: %w", path, paths.Cause(err))
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(content) {
		return nil, fmt.Errorf("%s, the dsn's ssl-ca, holds no certificate; it must be a PEM file", path)
	}
	return roots, nil
}

// verifyChain checks who signed the server's certificate, whatever name is on it. Nil roots are the system's.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}

// explainMySQLTLS adds the fix to a failure to connect that is about TLS.
func explainMySQLTLS(err error) error {
	if errors.Is(err, driver.ErrNoTLS) {
		return errors.New("the dsn asks for TLS and the server does not offer it, so no login was sent; " +
			"turn TLS on at the server, or write ssl-mode=PREFERRED")
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("%w; name the server's authority in the dsn, as ssl-ca=FILE", err)
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return fmt.Errorf("%w; connect by a name that is on the certificate, or write ssl-mode=VERIFY_CA", err)
	}
	return err
}
