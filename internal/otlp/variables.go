package otlp

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/secret"
)

// Each setting has two variables, of which the one for traces alone wins.
const (
	generalPrefix = "OTEL_EXPORTER_OTLP_"
	tracesPrefix  = "OTEL_EXPORTER_OTLP_TRACES_"
)

const (
	defaultEndpoint = "http://localhost:4318"
	defaultTimeout  = 10 * time.Second
	maxPEMSize      = 10e6
)

// setting returns the variable that gives a setting, such as TIMEOUT, and its value. An empty one counts as unset.
func setting(suffix string) (variable, value string) {
	if value := strings.TrimSpace(os.Getenv(tracesPrefix + suffix)); value != "" {
		return tracesPrefix + suffix, value
	}
	return generalPrefix + suffix, strings.TrimSpace(os.Getenv(generalPrefix + suffix))
}

// IsDisabled reports whether the variables say that no program is to send traces.
func IsDisabled() bool {
	return strings.EqualFold(strings.TrimSpace(os.Getenv("OTEL_SDK_DISABLED")), "true") ||
		strings.EqualFold(strings.TrimSpace(os.Getenv("OTEL_TRACES_EXPORTER")), "none")
}

// AddSecretsTo marks the variables that hold the collector's headers as secret. If the headers are in use, so is the
// value of each. Otherwise only those are whose names suggest a credential, since another may be an everyday word.
func AddSecretsTo(secrets *secret.Set, inUse bool) {
	for _, variable := range []string{generalPrefix + "HEADERS", tracesPrefix + "HEADERS"} {
		secrets.AddVariables(variable)
		for entry := range strings.SplitSeq(os.Getenv(variable), ",") {
			name, written, _ := strings.Cut(entry, "=")
			decoded, _ := url.PathUnescape(written) // It is empty if the entry is malformed, and is then never sent.
			for _, value := range []string{written, decoded} {
				secrets.AddHeader(name, value)
				if inUse {
					secrets.AddPrivateHeaders(map[string]string{strings.TrimSpace(name): value})
				}
			}
		}
	}
}

// readCollector returns the collector that the variables name. It makes no connection.
func readCollector() (*collector, error) {
	c := &collector{}
	var err error
	if c.encoding, err = readProtocol(); err != nil {
		return nil, err
	}
	if c.address, err = readEndpoint(); err != nil {
		return nil, err
	}
	if c.headers, err = readHeaders(); err != nil {
		return nil, err
	}
	if c.timeout, err = readTimeout(); err != nil {
		return nil, err
	}
	if c.compresses, err = readCompression(); err != nil {
		return nil, err
	}

	security := &tls.Config{MinVersion: tls.VersionTLS12}
	if security.RootCAs, err = readAuthorities(); err != nil {
		return nil, err
	}
	if security.Certificates, err = readClientCertificate(); err != nil {
		return nil, err
	}
	c.transport = &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		TLSClientConfig:   security,
		ForceAttemptHTTP2: true,
		IdleConnTimeout:   time.Minute,
	}
	return c, nil
}

func readProtocol() (encoding, error) {
	variable, value := setting("PROTOCOL")
	switch strings.ToLower(value) {
	case "", "http/protobuf":
		return protobufEncoding{}, nil
	case "http/json":
		return jsonEncoding{}, nil
	default:
		return nil, fmt.Errorf("%s is %q, which bamboo does not speak; set it to http/protobuf or http/json, "+
			"and name the collector's HTTP port, which is usually 4318", variable, value)
	}
}

func readEndpoint() (*url.URL, error) {
	variable, value := setting("ENDPOINT")
	address, err := url.Parse(cmp.Or(value, defaultEndpoint))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		// The value is not quoted, since it may hold a password.
		return nil, fmt.Errorf("%s is not an http or https URL; write it like %s", variable, defaultEndpoint)
	}
	if strings.HasPrefix(variable, tracesPrefix) {
		return address, nil
	}
	address.Path = cmp.Or(address.Path, "/")
	return address.JoinPath("v1", "traces"), nil
}

func readHeaders() (map[string]string, error) {
	variable, list := setting("HEADERS")
	headers, err := readPairs(variable, list)
	for name, value := range headers {
		// net/http would quote such a name, and that of "Authorization: Basic a2V5==" holds the key.
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("%s has an entry that is no HTTP header; write each as NAME=VALUE", variable)
		}
	}
	return headers, err
}

// readPairs reads NAME=VALUE,NAME=VALUE, with the values URL-encoded. Its error quotes none of them.
func readPairs(variable, list string) (map[string]string, error) {
	pairs := map[string]string{}
	for i, entry := range strings.Split(list, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, written, hasValue := strings.Cut(entry, "=")
		name = strings.TrimSpace(name)
		value, err := url.PathUnescape(strings.TrimSpace(written))
		if !hasValue || name == "" || err != nil {
			return nil, fmt.Errorf("entry %d of %s is malformed; write NAME=VALUE, with the value URL-encoded",
				i+1, variable)
		}
		pairs[name] = value
	}
	return pairs, nil
}

// readTimeout returns zero for no limit.
func readTimeout() (time.Duration, error) {
	variable, value := setting("TIMEOUT")
	if value == "" {
		return defaultTimeout, nil
	}
	milliseconds, err := strconv.ParseUint(value, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%s is %q; give a whole number of milliseconds, such as 10000", variable, value)
	}
	return time.Duration(milliseconds) * time.Millisecond, nil
}

func readCompression() (bool, error) {
	variable, value := setting("COMPRESSION")
	switch strings.ToLower(value) {
	case "", "none":
		return false, nil
	case "gzip":
		return true, nil
	default:
		return false, fmt.Errorf("%s is %q; set it to gzip or none", variable, value)
	}
}

// readAuthorities returns nil for the system's own.
func readAuthorities() (*x509.CertPool, error) {
	variable, path := setting("CERTIFICATE")
	if path == "" {
		return nil, nil
	}
	data, err := paths.ReadFile(path, maxPEMSize)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; name a PEM file", variable, err)
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(data) {
		return nil, fmt.Errorf("%s: %s holds no certificate; name a PEM file", variable, path)
	}
	return authorities, nil
}

func readClientCertificate() ([]tls.Certificate, error) {
	certificateVariable, certificatePath := setting("CLIENT_CERTIFICATE")
	keyVariable, keyPath := setting("CLIENT_KEY")
	if certificatePath == "" && keyPath == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(certificatePath, keyPath)
	if err != nil {
		return nil, fmt.Errorf("%w; %s and %s must each name a PEM file", err, certificateVariable, keyVariable)
	}
	return []tls.Certificate{certificate}, nil
}

// ReadResource describes the process, as a service with this name and version unless the variables say otherwise.
// If there is an error, it has left out OTEL_RESOURCE_ATTRIBUTES, and the rest can still be used.
func ReadResource(name, version string) ([]Attribute, error) {
	const variable = "OTEL_RESOURCE_ATTRIBUTES"
	values := map[string]string{"service.name": name, "service.version": version}
	given, err := readPairs(variable, os.Getenv(variable))
	maps.Copy(values, given)
	values["service.name"] = cmp.Or(os.Getenv("OTEL_SERVICE_NAME"), values["service.name"])

	var resource []Attribute
	for _, key := range slices.Sorted(maps.Keys(values)) {
		resource = append(resource, Attribute{
			Key:   strings.ToValidUTF8(key, "\ufffd"),
			Value: strings.ToValidUTF8(values[key], "\ufffd"),
		})
	}
	return resource, err
}
