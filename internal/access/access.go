// Package access says who may call a server: it reads and compares secrets, and keeps an unguarded port on loopback.
package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
)

// TokenVariable is the environment variable that holds a bearer token.
const TokenVariable = "PERCEPTRON_TOKEN"

// Token returns the token in the file, or else that in the environment, or "". There is no flag for
// the token itself, because other users can read a command line.
func Token(file string) (string, error) {
	token, place := os.Getenv(TokenVariable), TokenVariable
	if file != "" {
		text, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		token, place = string(text), file
	} else if token == "" {
		return "", nil
	}
	token = strings.TrimSpace(token)
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s: a token is one word of ASCII letters, digits and signs", place)
	}
	return token, nil
}

// TLS returns a configuration that presents the certificate in certFile and keyFile, and trusts the authorities in
// caFile. An empty name leaves that part out.
func TLS(certFile, keyFile, caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if (certFile == "") != (keyFile == "") {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	if certFile != "" {
		certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if caFile != "" {
		text, err := os.ReadFile(caFile)
		if err != nil {
			return nil, err
		}
		pool := x509.NewCertPool()
		if !pool.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s has no certificate in PEM form", caFile)
		}
		config.RootCAs, config.ClientCAs = pool, pool
	}
	return config, nil
}

// Resolve returns the address that a flag names, so that the one that is checked is the one that is opened. Unless
// anywhere is set, it refuses one beyond loopback, and says why.
func Resolve(flag, address string, anywhere bool, why string) (*net.TCPAddr, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if !resolved.IP.IsLoopback() && !anywhere {
		return nil, fmt.Errorf("%s %s reaches beyond loopback, so %s; or pass --insecure", flag, address, why)
	}
	return resolved, nil
}

// Matches compares digests, so that not even the token's length shows in the time that it takes.
func Matches(given, token string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}
