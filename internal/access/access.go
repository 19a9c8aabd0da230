// Package access reads the secrets with which the daemon and the CLI know each other.
package access

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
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
